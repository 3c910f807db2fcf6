package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// measurePublishing has an agent publish the file with write ipfs://, on a fresh
// process, so that the peak is that of publishing alone.
func measurePublishing(ctx context.Context, o options, server *harness.Server, site *fakesite.Site, modelURL string, report reporter) error {
	sender, err := newAccount(ctx, server, modelURL)
	if err != nil {
		return err
	}
	sent, err := sender.upload(ctx, o.size)
	if err != nil {
		return err
	}
	if err := errors.Join(server.Stop(), server.Start()); err != nil {
		return err
	}
	idle, err := harness.ResidentMemory(server.Process().PID())
	if err != nil {
		return err
	}
	report("server, before", "%.0f MB resident", float64(idle)/1e6)

	began := time.Now()
	root, err := sender.publish(ctx)
	if err != nil {
		return err
	}
	report("publish", "%d bytes in %.1f s and %d requests", o.size, time.Since(began).Seconds(), site.Requests("PublishBlobs"))
	file, err := site.File(root)
	if err != nil {
		return err
	}
	if digest := sha256.Sum256(file); hex.EncodeToString(digest[:]) != sent {
		return fmt.Errorf("the site has a file with SHA-256 %x, and one with %s was sent", digest, sent)
	}
	report("on the site", "SHA-256 %s, as sent", sent)
	return reportPeak(o, server, report)
}

// publish returns the file's CID.
func (a account) publish(ctx context.Context) (string, error) {
	session, err := client.Call(ctx, a.Client, &api.CreateSession{AgentID: a.agentID})
	if err != nil {
		return "", err
	}
	input, err := dagcbor.Marshal(map[string]any{"address": "ipfs://", "options": map[string]string{"fromPath": filePath}})
	if err != nil {
		return "", err
	}
	done, err := client.Call(ctx, a.Client, &api.InvokeSessionTool{SessionID: session.SessionID, Verb: "write", Input: input, ContinueAgent: new(false)})
	if err != nil {
		return "", err
	}
	if done.Error != "" {
		return "", errors.New(done.Error)
	}
	var output struct{ CID string }
	text, err := done.Output.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, &output)
	}
	return output.CID, err
}
