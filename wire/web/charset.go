package web

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
)

// decodeText turns a body into valid UTF-8. A byte-order mark or the header
// decides, then bytes that can only be UTF-8, then a meta tag, then a guess.
func decodeText(body []byte, contentType string) string {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	start := body[:min(len(body), 1024)]
	switch {
	case certain:
	case isUTF8(body):
		encoding, _ = charset.Lookup("utf-8")
	case name == "windows-1252" && !bytes.Contains(bytes.ToLower(start), []byte("charset")):
		if guess, err := chardet.NewHtmlDetector().DetectBest(body[:min(len(body), 64<<10)]); err == nil {
			if guessed, _ := charset.Lookup(strings.Replace(guess.Charset, "GB-", "GB", 1)); guessed != nil {
				encoding = guessed
			}
		}
	}
	text, _ := encoding.NewDecoder().Bytes(body) // these decoders replace what they cannot read
	return strings.TrimPrefix(strings.ToValidUTF8(string(text), "\uFFFD"), "\uFEFF")
}

// isUTF8 is false for ASCII, which also carries 7-bit encodings such as ISO-2022-JP.
// It forgives a last character that the size limit cut.
func isUTF8(body []byte) bool {
	for range utf8.UTFMax - 1 {
		if last, size := utf8.DecodeLastRune(body); last == utf8.RuneError && size == 1 {
			body = body[:len(body)-1]
		}
	}
	return utf8.Valid(body) && utf8.RuneCount(body) < len(body)
}

func isHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

func isText(mediaType string) bool {
	kind, subtype, _ := strings.Cut(mediaType, "/")
	switch strings.TrimPrefix(subtype[strings.LastIndexByte(subtype, '+')+1:], "x-") {
	case "json", "ndjson", "xml", "yaml", "toml", "javascript", "sh":
		return true
	}
	return kind == "text"
}
