package mcpclient

import (
	"bytes"
	"encoding/json"
	"strings"
)

const (
	hidden = "[hidden]"
	// minSecretBytes keeps a value such as "1" from being replaced all over a result.
	minSecretBytes = 8
)

// secrets are what a server may repeat and nobody may be shown.
type secrets struct {
	// values are hidden everywhere. private are hidden only in errors, since they may be ordinary words.
	values, private []string
}

// forms returns the ways in which a value may come back: whole, or without a scheme such as Bearer.
func forms(value string) (all []string) {
	_, token, _ := strings.Cut(value, " ")
	for _, form := range []string{value, token} {
		if len(form) >= minSecretBytes {
			all = append(all, form)
		}
	}
	return all
}

func replaceAll(text string, values []string) string {
	for _, value := range values {
		text = strings.ReplaceAll(text, value, hidden)
	}
	return text
}

func (s secrets) hide(text string) string { return replaceAll(text, s.values) }

// hideInJSON returns a valid document with the secrets gone from its strings,
// however they were escaped, and all else as it was.
func (s secrets) hideInJSON(document []byte) []byte {
	document = bytes.ToValidUTF8(document, []byte("\uFFFD"))
	if len(s.values) == 0 {
		return document
	}
	var out []byte
	copied := 0
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if err != nil {
			return append(out, document[copied:]...)
		}
		if text, ok := token.(string); ok && s.hide(text) != text {
			quoted, _ := json.Marshal(s.hide(text)) // a string always encodes
			start := before + bytes.IndexByte(document[before:], '"')
			out, copied = append(append(out, document[copied:start]...), quoted...), int(decoder.InputOffset())
		}
	}
}
