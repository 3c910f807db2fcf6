package llm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
)

// effortOff is the effort that turns reasoning off.
const effortOff = "none"

var errStalled = errors.New("stalled")

// format is one API's way of writing requests and reading replies.
type format interface {
	// api names the format in stored reasoning state, so it never changes.
	api() string
	appendMessages(history []byte, messages []Message) []byte
	encode(*attempt) (outgoing, error)
	decoder(*attempt) decoder
	// adapt changes what the provider refused, if it can.
	adapt(a *attempt, refusal *Error)
}

// model is the Model of every provider.
type model struct {
	*endpoint
	traits Traits
	format format
	// effort is the reasoning level to send, or effortOff, or "" to leave it to the provider.
	effort    string
	defaults  settings
	maxOutput int
	// capField is the name under which the owner gave maxOutput, if they did.
	capField string
}

// attempt is one request and its answer.
type attempt struct {
	Request
	adaptation
	answer
	// sent is the size of the request's body.
	sent      int
	hasImages bool
	// token is the expiring credential that went with it, if one did.
	token string
	// continued is set if the request names a stored response. input is what it stands for.
	continued bool
	input     []byte
}

func (m *model) Encoding() string {
	return fmt.Sprintf("%s vision=%t %s", m.stateFormat(), m.traits.Vision, m.Model)
}

func (m *model) Vision() bool { return m.traits.Vision }

func (m *model) ContextWindow() int { return m.traits.ContextWindow }

func (m *model) MaxOutputTokens() int { return m.maxOutput }

func (m *model) Reasoning() string {
	if m.effort == effortOff {
		return "off"
	}
	return cmp.Or(m.effort, "default")
}

// turnOffUnlessSet turns reasoning off where the model allows that and no level is set.
func (m *model) turnOffUnlessSet() {
	if m.effort == "" && len(m.traits.efforts) > 0 && !m.traits.alwaysReasons {
		m.effort = effortOff
	}
}

func (m *model) Append(history []byte, messages ...Message) []byte {
	return m.format.appendMessages(history, messages)
}

func (m *model) stateFormat() string { return m.format.api() + "/" + m.Type }

func (m *model) opaque(data string) *Opaque {
	return &Opaque{Format: m.stateFormat(), Model: m.Model, Data: strings.ToValidUTF8(data, "\uFFFD")}
}

// ownState returns the state that this model made, or "".
func (m *model) ownState(opaque *Opaque) string {
	if opaque == nil || opaque.Model != m.Model || opaque.Format != m.stateFormat() {
		return ""
	}
	return opaque.Data
}

func (m *model) Stream(ctx context.Context, request Request, onText func(delta string)) (Reply, error) {
	if request.MaxOutputTokens <= 0 || request.MaxOutputTokens > m.maxOutput {
		request.MaxOutputTokens = m.maxOutput
	}
	if request.CacheKey != "" { // any text becomes short, fit for a header, and meaningless to the provider
		sum := sha256.Sum256([]byte(request.CacheKey))
		request.CacheKey = hex.EncodeToString(sum[:16])
	}
	key := m.keyFor("lessons", m.Model)
	known := recall[lessons](m.Memory, key)
	adapted := adaptation{lessons: known}
	for tries := 1; ; tries++ {
		a := &attempt{Request: request, adaptation: adapted, answer: answer{onText: onText, started: time.Now()}}
		if a.lowerCap > 0 {
			a.MaxOutputTokens = min(a.MaxOutputTokens, a.lowerCap)
		}
		reply, err := m.try(ctx, a)
		switch {
		case err == nil:
			if a.lessons != known {
				m.Memory.keep(key, a.lessons)
			}
			return reply, nil
		case ctx.Err() != nil:
			return a.unfinished(), ctx.Err()
		}
		if refusal, ok := errors.AsType[*Error](err); ok && a.wasRefused(refusal) {
			m.format.adapt(a, refusal)
			a.noImages = a.noImages || a.hasImages && !a.needsImages && refusal.says("image")
		} else if ok {
			a.learnWindow(refusal)
		}
		if a.adaptation == adapted || tries > maxAdaptations {
			return a.unfinished(), presentable(err, append([]string{a.token}, m.secrets...))
		}
		adapted = a.adaptation
	}
}

func (m *model) try(ctx context.Context, a *attempt) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(m.IdleTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	r := reader{attempt: a, decoder: m.format.decoder(a), watchdog: watchdog, idleTimeout: m.IdleTimeout, allowance: m.allowance(a)}
	if err := m.exchange(ctx, r); err != nil {
		if _, explained := errors.AsType[*Error](err); !explained && errors.Is(context.Cause(ctx), errStalled) {
			err = transient("the model produced nothing for %s", m.IdleTimeout)
		}
		return Reply{}, err
	}
	message, err := r.decoder.complete()
	if err != nil {
		return Reply{}, err
	}
	restoreNames(message.Calls, a.Tools)
	return a.reply(message)
}

// exchange returns nil only if the provider marked the end of its answer.
func (m *model) exchange(ctx context.Context, r reader) error {
	out, err := m.format.encode(r.attempt)
	if err != nil {
		return err
	}
	r.sent, out.onToken = len(out.body), func(token string) { r.token = token }
	response, err := m.send(ctx, out)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	return r.read(response)
}
