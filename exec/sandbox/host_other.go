//go:build !linux

package sandbox

import "context"

type host struct{}

func probe(Config) (*host, Status) {
	return nil, Status{
		Reason: "The code sandbox needs Linux.", ReasonCode: CodeUnsupported,
		Fix: "run the server on Linux, or in its container image",
	}
}

func (*host) run(context.Context, Command) (Result, error) { return Result{}, ErrUnavailable }

func (*host) bare() []string { return nil }
