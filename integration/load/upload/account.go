package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const (
	// chunkBytes is what Seed apps send at a time.
	chunkBytes = 3 << 20
	filePath   = "large/données 日本語.bin"
	// sessionTurns keeps a turn's cost from depending on how long the upload takes.
	sessionTurns = 25
	// turnPause keeps the chat from being a load of its own.
	turnPause = 20 * time.Millisecond
)

type account struct {
	*client.Client
	agentID string
}

func newAccount(ctx context.Context, server *harness.Server, modelURL string) (a account, err error) {
	if a.Client, err = server.Client(principal.GenerateKey()); err == nil {
		a.agentID, err = harness.CreateAgent(ctx, a.Client, modelURL)
	}
	return a, err
}

// chat times one whole turn after another, for as long as more says.
func (a account) chat(ctx context.Context, more func(turns int) bool) (turns []time.Duration, err error) {
	var session *api.CreateSessionResponse
	for ; more(len(turns)); time.Sleep(turnPause) {
		if len(turns)%sessionTurns == 0 {
			if session, err = client.Call(ctx, a.Client, &api.CreateSession{AgentID: a.agentID}); err != nil {
				return nil, err
			}
		}
		began := time.Now()
		answer, err := client.Call(ctx, a.Client, harness.Message(session.SessionID, "Hello?"))
		if err != nil {
			return nil, err
		}
		if answer.AssistantEventID == "" {
			return nil, errors.New("a message was not answered")
		}
		turns = append(turns, time.Since(began))
	}
	return turns, nil
}

// upload sends size bytes of noise, and returns their SHA-256.
func (a account) upload(ctx context.Context, size int64) (string, error) {
	target := api.UploadTarget{Kind: api.TargetMemory, AgentID: a.agentID, Path: filePath}
	begun, err := client.Call(ctx, a.Client, &api.BeginFileUpload{Target: target, Size: size})
	if err != nil {
		return "", err
	}
	noise, hash, buffer := rand.NewChaCha8([32]byte{}), sha256.New(), make([]byte, chunkBytes)
	for offset := int64(0); offset < size; offset += chunkBytes {
		chunk := buffer[:min(chunkBytes, size-offset)]
		_, _ = noise.Read(chunk) // it never fails
		hash.Write(chunk)
		if _, err := client.Call(ctx, a.Client, &api.AppendFileUploadChunk{UploadID: begun.UploadID, Offset: offset, Content: chunk}); err != nil {
			return "", err
		}
	}
	_, err = client.Call(ctx, a.Client, &api.CommitFileUpload{UploadID: begun.UploadID})
	return hex.EncodeToString(hash.Sum(nil)), err
}

// digestOfFile reads the file in ranges until one comes short.
func (a account) digestOfFile(ctx context.Context) (string, error) {
	hash := sha256.New()
	for offset := int64(0); ; offset += chunkBytes {
		read, err := client.Call(ctx, a.Client, &api.ReadAgentMemoryFile{AgentID: a.agentID, Path: filePath, Offset: &offset, Length: new(int64(chunkBytes))})
		if err != nil {
			return "", err
		}
		if hash.Write(read.File.Data); len(read.File.Data) < chunkBytes {
			return hex.EncodeToString(hash.Sum(nil)), nil
		}
	}
}
