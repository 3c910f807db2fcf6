package integration

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
)

// fileHost serves fragileText as its query's type, or so many bytes of noise
// without declaring them.
type fileHost struct {
	*httptest.Server
	requests atomic.Int64
}

func startFileHost(t testing.TB) *fileHost {
	host := &fileHost{}
	host.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host.requests.Add(1)
		query := r.URL.Query()
		w.Header().Set("Content-Type", query.Get("type"))
		size, _ := strconv.Atoi(query.Get("noise"))
		switch {
		case query.Has("to"):
			http.Redirect(w, r, query.Get("to"), http.StatusFound)
		case r.URL.Path == "/missing":
			http.NotFound(w, r)
		case size > 0:
			_, _ = w.Write(fileNoise(1, size))
		default:
			_, _ = w.Write([]byte(fragileText))
		}
		if query.Has("cut") {
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(host.Close)
	return host
}

func (c *chat) fileDownload(url, path string) *api.DownloadAgentMemoryFile {
	return &api.DownloadAgentMemoryFile{AgentID: c.agentID, URL: url, Path: path}
}

func TestDownloadsIntoMemory(t *testing.T) {
	t.Parallel()
	c, host := startChat(t, echo, "--allow-private-network"), startFileHost(t)
	for _, d := range []struct{ url, path, want string }{
		{"/a/" + url.PathEscape(fragileName) + "?type=image/png", "", "downloads/" + fragileName},
		{"/report?type=text/plain%3B+charset=utf-8", "", "downloads/report.txt"},
		{"/?type=text/html", "", "downloads/download.html"},
		{"/..%2Fup?type=x/unknown", "", "downloads/.._up"},
		{"/a.txt?type=image/jpeg", "/v1.2/photo", "v1.2/photo.jpg"},
	} {
		if got := call(c.user, c.fileDownload(host.URL+d.url, d.path)).Entry.Path; got != d.want {
			t.Errorf("%s went to %q, want %q", d.url, got, d.want)
		}
		c.wantFileBytes(d.want, []byte(fragileText))
	}

	const big = "/big?noise=2500000&type=application/zip"
	moved := host.URL + "/moved?to=" + url.QueryEscape(big)
	if got := call(c.user, c.fileDownload(moved, "")); got.FinalURL != host.URL+big || got.ContentType != "application/zip" {
		t.Errorf("the download answered %+v", got)
	}
	refuse(c.user, c.fileDownload(host.URL+"/?noise=1500000&cut", "downloads/moved.zip"), 502, "the connection broke")
	refuse(c.user, c.fileDownload(host.URL+"/missing", "downloads/moved.zip"), 502, "HTTP 404")
	refuse(c.user, c.fileDownload("file:///notes.txt", ""), 400, "http://")
	c.wantFileBytes("downloads/moved.zip", fileNoise(1, 2_500_000))

	c.wantFileOutcome(c.saveFrom("by tool", "fromUrl", moved),
		fileOutcome{Path: "by tool.zip", Size: 2_500_000, MimeType: "application/zip", FinalURL: host.URL + big, ContentType: "application/zip"})
	c.wantFileBytes("by tool.zip", fileNoise(1, 2_500_000))
	call(c.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Deny: []string{"write.download"}}})
	c.wantFileOutcome(c.saveFrom("denied", "fromUrl", moved), fileOutcome{Error: "write.download"})
}

func TestDownloadsFromPrivateAddressesNeedTheFlag(t *testing.T) {
	t.Parallel()
	c, host := startChat(t, echo), startFileHost(t)
	refuse(c.user, c.fileDownload(host.URL, ""), 403, "--allow-private-network")
	c.wantFileOutcome(c.saveFrom("", "fromUrl", host.URL), fileOutcome{Error: "--allow-private-network"})
	if host.requests.Load() != 0 {
		t.Error("a refused download reached its host")
	}
}

func TestDownloadTooLargeForOneResponseIsReadInRanges(t *testing.T) {
	t.Parallel()
	const most = 128 << 20
	c := startChat(t, echo, "--allow-private-network")
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// Equal chunks are stored once, which keeps this quick.
		for zeros, sent := make([]byte, 1<<20), 0; sent < most; sent += len(zeros) {
			_, _ = w.Write(zeros)
		}
		_, _ = w.Write([]byte("end"))
	}))
	defer host.Close()
	call(c.user, c.fileDownload(host.URL, "large.bin"))

	read := &api.ReadAgentMemoryFile{AgentID: c.agentID, Path: "large.bin"}
	refuse(c.user, read, 413, "offset and length")
	read.Offset = new(int64(most - 1))
	if file := call(c.user, read).File; string(file.Data) != "\x00end" || file.Size != most+3 {
		t.Errorf("a file of %d bytes ends in %q", file.Size, file.Data)
	}
}

func TestDownloadDoesNotHoldUpAShutdown(t *testing.T) {
	t.Parallel()
	c, reached := startChat(t, echo, "--allow-private-network"), make(chan struct{})
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(reached)
		<-r.Context().Done()
	}))
	defer host.Close()
	download := begin(c.user, c.fileDownload(host.URL, ""))
	receive(t, reached)
	check(t, c.server.Stop())
	wantRefusal(t, receive(t, download).err, 503, "stopping")
}
