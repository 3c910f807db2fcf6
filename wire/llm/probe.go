package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
	"time"
)

const (
	probeTimeout = 2 * time.Minute
	// probeOutput leaves a model that always reasons the room to do so.
	probeOutput = 2048
)

// Outcomes of a Check.
const (
	CheckOK      = "ok"
	CheckFailed  = "failed"
	CheckSkipped = "skipped"
)

// Check is one finding of Probe.
type Check struct{ Name, Status, Detail string }

var probeTool = Tool{
	Name: "report", Description: "Reports a colour.",
	Parameters: json.RawMessage(`{"type":"object","properties":{"colour":{"type":"string"}},"required":["colour"]}`),
}

// probe holds the findings so far. A feature with no status yet is in the next request.
type probe struct {
	key, streaming, tools, vision Check
}

// Probe finds out what works, in the order key, streaming, tools, vision. It
// pays for one small answer. If the provider refuses the request, it asks again
// without the image and then without the tool, to tell which was the cause.
func Probe(ctx context.Context, model Model) ([]Check, Usage, error) {
	bounded, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	p := probe{key: Check{Name: "key"}, streaming: Check{Name: "streaming"}, tools: Check{Name: "tools"}, vision: Check{Name: "vision"}}
	if !model.Vision() {
		p.vision.set(CheckSkipped, "the model is not known to take images; set vision on the provider if it does")
	}
	for {
		reply, err := model.Stream(bounded, p.request(model), nil)
		failure, explained := errors.AsType[*Error](err)
		refused := explained && failure.Kind == "" && failure.Status >= 400 && (!failure.Transient || failure.Status == 500)
		switch {
		case ctx.Err() != nil:
			return nil, reply.Usage, ctx.Err()
		case err == nil:
			p.judge(reply)
		case refused && p.vision.Status == "":
			p.vision.set(CheckFailed, "%v", err)
			continue
		case refused && p.tools.Status == "":
			p.tools.set(CheckFailed, "%v", err)
			continue
		case explained:
			p.giveUp(err.Error())
		default:
			p.giveUp(fmt.Sprintf("no answer came within %s", probeTimeout))
		}
		return []Check{p.key, p.streaming, p.tools, p.vision}, reply.Usage, nil
	}
}

func (c *Check) set(status, format string, args ...any) {
	c.Status, c.Detail = status, fmt.Sprintf(format, args...)
}

func (p *probe) request(model Model) Request {
	request, question := Request{MaxOutputTokens: probeOutput, needsImages: true}, Message{Role: RoleUser, Text: "What colour is snow?"}
	if p.vision.Status == "" {
		square := image.NewPaletted(image.Rect(0, 0, 64, 64), color.Palette{color.RGBA{R: 255, G: 255, A: 255}})
		var encoded bytes.Buffer
		_ = png.Encode(&encoded, square) // cannot fail for this image and this writer
		question.Text, question.Images = "What colour is this image?", []Image{{MimeType: "image/png", Data: encoded.Bytes()}}
	}
	if question.Text += " Answer in one English word"; p.tools.Status == "" {
		question.Text, request.Tools = question.Text+", by calling the report tool", []Tool{probeTool}
	}
	request.History = [][]byte{model.Append(nil, question)}
	return request
}

func (p *probe) judge(reply Reply) {
	p.key.set(CheckOK, "the provider answered")
	if p.streaming.set(CheckOK, "first output after %d ms", reply.FirstToken.Milliseconds()); !reply.Streamed {
		p.streaming.set(CheckFailed, "the answer came whole, so text will appear only when it is complete")
	}
	said, called := reply.Message.Text, false
	for _, call := range reply.Message.Calls {
		said, called = said+call.Arguments, called || call.Name == probeTool.Name && call.Problem == ""
	}
	if p.tools.Status == "" {
		if p.tools.set(CheckOK, "the model called a tool"); !called {
			p.tools.set(CheckFailed, "the model was asked to call a tool, and answered %.200q", said)
		}
	}
	if p.vision.Status == "" {
		if p.vision.set(CheckOK, "the model named the colour of an image"); !strings.Contains(strings.ToLower(said), "yellow") {
			p.vision.set(CheckFailed, "the model was shown a yellow image, and answered %.200q", said)
		}
	}
}

// giveUp blames no feature, since the request failed without them too.
func (p *probe) giveUp(reason string) {
	p.key.set(CheckFailed, "%s", reason)
	for _, check := range []*Check{&p.streaming, &p.tools, &p.vision} {
		check.set(CheckSkipped, "there was no answer")
	}
}
