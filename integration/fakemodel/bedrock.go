package fakemodel

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var bedrockAPI = &dialect{
	name: "messages", parse: parseMessages, render: renderMessages, frame: binaryFrame, contentType: "application/vnd.amazon.eventstream",
	failure: func(_ int, failure *Error) []byte { return mustJSON(object{"message": failure.Message}) },
}

// binaryFrame writes one of Claude's events in AWS's event stream encoding.
func binaryFrame(w io.Writer, event string) {
	headers, payload := []string{":message-type", "event", ":event-type", "chunk"}, mustJSON(object{"bytes": []byte(event), "p": "abc"})
	if failure := gjson.Get(event, "error"); failure.Exists() {
		exception := "serviceUnavailableException"
		if failure.Get("type").Str == "invalid_request_error" {
			exception = "validationException"
		}
		headers, payload = []string{":message-type", "exception", ":exception-type", exception}, mustJSON(object{"message": failure.Get("message").Str})
	}
	const stringValue, overhead = 7, 16
	var head []byte
	for i := 0; i < len(headers); i += 2 {
		head = append(append(append(head, byte(len(headers[i]))), headers[i]...), stringValue)
		head = append(binary.BigEndian.AppendUint16(head, uint16(len(headers[i+1]))), headers[i+1]...)
	}
	frame := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(overhead+len(head)+len(payload))), uint32(len(head)))
	frame = append(append(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)), head...), payload...)
	_, _ = w.Write(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)))
}

type awsKey struct{ id, secret, region string }

// WithAWSKey makes Bedrock answer 403 unless a request is signed with this key for this region.
func WithAWSKey(id, secret, region string) Option {
	return func(s *Server) { s.awsKey = &awsKey{id, secret, region} }
}

var signatureHeader = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/(\d{8})/\S+, SignedHeaders=(\S+), Signature=(\w+)$`)

// verify computes Signature Version 4 again.
func (k *awsKey) verify(r *http.Request, body []byte) error {
	given := signatureHeader.FindStringSubmatch(r.Header.Get("Authorization"))
	if given == nil || given[1] != k.id {
		return errors.New("the security token included in the request is invalid")
	}
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	canonical := r.Method + "\n" + strings.ReplaceAll(r.URL.EscapedPath(), "%", "%25") + "\n" + r.URL.RawQuery + "\n"
	for name := range strings.SplitSeq(given[3], ";") {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		canonical += name + ":" + value + "\n"
	}
	canonical += "\n" + given[3] + "\n" + digest(string(body))

	scope := []string{given[2], k.region, "bedrock", "aws4_request"}
	signed := "AWS4-HMAC-SHA256\n" + r.Header.Get("X-Amz-Date") + "\n" + strings.Join(scope, "/") + "\n" + digest(canonical)
	key := []byte("AWS4" + k.secret)
	for _, text := range append(scope, signed) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	if hex.EncodeToString(key) != given[4] { // AWS does quote the request, session token and all
		return fmt.Errorf("the request signature we calculated does not match; the canonical string should have been %s", canonical)
	}
	return nil
}
