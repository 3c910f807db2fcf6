package llm

import "errors"

// Price is what a model costs, in USD per million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
	// Long, if set, replaces this price for a request whose prompt has more than Long.Above tokens.
	Long  *Price
	Above int64
}

// Cost returns the price of one request in USD. It ignores a cost that the provider reported.
func (p Price) Cost(usage Usage) float64 {
	if p.Long != nil && usage.Input+usage.CacheRead+usage.CacheWrite > p.Long.Above {
		return p.Long.Cost(usage)
	}
	return (p.Input*float64(usage.Input) + p.Output*float64(usage.Output) +
		p.CacheRead*float64(usage.CacheRead) + p.CacheWrite*float64(usage.CacheWrite)) / 1e6
}

// UnmarshalJSON charges cached tokens as input where no rate is given for them.
func (p *Price) UnmarshalJSON(text []byte) error {
	var given struct {
		Input, Output, CacheRead, CacheWrite *float64
		Long                                 *Price
		Above                                int64
	}
	if err := decodeStrictly(text, &given); err != nil {
		return err
	}
	if given.Input == nil || given.Output == nil {
		return errors.New("a price needs input and output, in USD per million tokens")
	}
	*p = Price{Input: *given.Input, Output: *given.Output, CacheRead: *given.Input, CacheWrite: *given.Input, Long: given.Long, Above: given.Above}
	override(&p.CacheRead, given.CacheRead)
	override(&p.CacheWrite, given.CacheWrite)
	switch {
	case min(p.Input, p.Output, p.CacheRead, p.CacheWrite) < 0:
		return errors.New("a price cannot be negative")
	case p.Long != nil && p.Long.Above <= p.Above:
		return errors.New(`a "long" price needs "above", the prompt size in tokens from which it applies`)
	}
	return nil
}
