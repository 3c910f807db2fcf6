package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	megabyte = 1_000_000
	fileMB   = 8
)

// restore times a server from its start on an empty disk to its first acknowledged turn.
func restore(ctx context.Context, r *rig) error {
	server, err := r.first(ctx)
	if err != nil {
		return err
	}
	for offset := 0; offset < r.sizeMB; offset += fileMB {
		if _, err := call(ctx, r, server, &api.WriteAgentMemoryFile{AgentID: r.agentID, Path: strconv.Itoa(offset), Content: r.file(offset)}); err != nil {
			return err
		}
	}
	if err := server.Wipe(); err != nil {
		return err
	}

	began := time.Now()
	process, err := server.Launch()
	if err != nil {
		return err
	}
	limit, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	if err := awaitReady(limit, process); err != nil {
		return err
	}
	ready := time.Since(began)
	if err := r.turn(ctx, server); err != nil {
		return err
	}
	served, memory := time.Since(began), peakMemory(process)

	size, err := r.readBack(ctx, server)
	if err != nil {
		return err
	}
	r.printf("database                 %d MB, every file read back, integrity_check clean", size/megabyte)
	r.printf("ready                    %.2f s", ready.Seconds())
	r.printf("first acknowledged turn  %.2f s", served.Seconds())
	r.printf("peak resident memory     %s", memory)
	return nil
}

// file returns the incompressible bytes that start at a megabyte, the same each time.
func (r *rig) file(offset int) []byte {
	var seed [32]byte
	copy(seed[:], strconv.Itoa(offset))
	data := make([]byte, min(fileMB, r.sizeMB-offset)*megabyte)
	_, _ = rand.NewChaCha8(seed).Read(data) // never fails
	return data
}

// readBack checks every file, stops the server, checks the database and returns its size.
func (r *rig) readBack(ctx context.Context, server *harness.Server) (int64, error) {
	for offset := 0; offset < r.sizeMB; offset += fileMB {
		read, err := call(ctx, r, server, &api.ReadAgentMemoryFile{AgentID: r.agentID, Path: strconv.Itoa(offset)})
		if err != nil {
			return 0, err
		}
		if !bytes.Equal(read.File.Data, r.file(offset)) {
			return 0, fmt.Errorf("file %d has changed", offset)
		}
	}
	if err := server.Stop(); err != nil {
		return 0, err
	}
	info, err := os.Stat(server.DBPath())
	if err != nil {
		return 0, err
	}
	return info.Size(), database.Verify(ctx, server.DBPath())
}

// peakMemory adds up each process's own peak, which the tree as a whole cannot have passed.
func peakMemory(process *harness.Process) string {
	pids := []int{process.PID()}
	for _, child := range process.Children() {
		pids = append(pids, child.Pid)
	}
	var each []int64
	var total int64
	for _, pid := range pids {
		peak, err := harness.PeakMemory(pid)
		if err != nil {
			return "unknown without /proc"
		}
		each, total = append(each, peak/megabyte), total+peak
	}
	return fmt.Sprintf("%d MB (server, replicator: %v)", total/megabyte, each)
}
