package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
)

// reach returns the URL of a target, which it starts if it is a command.
func reach(ctx context.Context, target string) (address string, stop func(), err error) {
	if !strings.HasPrefix(target, "http://") && !strings.HasPrefix(target, "https://") {
		return launch(ctx, target)
	}
	parsed, err := url.Parse(target)
	if err != nil {
		return "", nil, err
	}
	if host := parsed.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return "", nil, fmt.Errorf("%s is not on loopback, so it could not reach the fake model", target)
	}
	return strings.TrimSuffix(target, "/"), func() {}, nil
}

// launch runs a command whose variables keep a server on loopback and in a new folder.
func launch(ctx context.Context, commandLine string) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	_ = listener.Close()
	dir, err := os.MkdirTemp("", "differential-")
	if err != nil {
		return "", nil, err
	}
	var output bytes.Buffer
	command := exec.Command("sh", "-c", commandLine)
	command.Stdout, command.Stderr, command.SysProcAttr = &output, &output, &syscall.SysProcAttr{Setpgid: true}
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "PORT=" + port, "DIR=" + dir,
		"SEED_AGENTS_HTTP_HOSTNAME=127.0.0.1", "SEED_AGENTS_HTTP_PORT=" + port,
		"SEED_AGENTS_DATA_DIR=" + dir, "SEED_AGENTS_DB_PATH=" + dir + "/agents.sqlite",
		"SEED_AGENTS_HM_SERVER_URL=" + harness.NoSite, "SEED_AGENTS_EXEC_BACKEND=off",
		"SEED_AGENTS_SESSION_TITLE_GENERATION=false", "SEED_AGENTS_ALLOW_PRIVATE_NETWORK=true",
	}
	if err := command.Start(); err != nil {
		_ = os.RemoveAll(dir)
		return "", nil, err
	}
	running, exited := context.WithTimeout(ctx, harness.Patience)
	defer exited()
	gone := make(chan struct{})
	go func() {
		_ = command.Wait()
		exited()
		close(gone)
	}()
	stop = func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		<-gone
		_ = os.RemoveAll(dir)
	}
	address = "http://127.0.0.1:" + port
	for !healthy(running, address) {
		select {
		case <-running.Done():
			stop()
			return "", nil, fmt.Errorf("%q did not become healthy:\n%s", commandLine, &output)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return address, stop, nil
}

func healthy(ctx context.Context, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/agents/api/health", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
