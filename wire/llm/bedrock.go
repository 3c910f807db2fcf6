package llm

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/tidwall/gjson"
)

const eventStreamType = "application/vnd.amazon.eventstream"

var bedrock = provider{hosted: true, locate: locateBedrock, authorize: authorizeBedrock, describe: describeClaude, open: openBedrock, list: listCatalog}

// awsRegion leaves no room for anything but a region in the host's name.
var awsRegion = regexp.MustCompile(`^[a-z]{2}(-[a-z]{2,12}){1,2}-\d{1,2}$`)

func locateBedrock(config *Config) (string, error) {
	if !awsRegion.MatchString(config.Region) {
		return "", errors.New("a bedrock provider needs a region, such as us-east-1")
	}
	return "https://bedrock-runtime." + config.Region + ".amazonaws.com", nil
}

// authorizeBedrock takes a Bedrock API key, or an access key as JSON. It uses
// the SDK's signer alone, so none of the SDK's other sources of credentials.
func authorizeBedrock(e *endpoint) error {
	if !strings.HasPrefix(e.APIKey, "{") {
		return e.sendKeyAs("Authorization", "Bearer ")
	}
	var key struct{ AccessKeyID, SecretAccessKey, SessionToken string }
	if json.Unmarshal([]byte(e.APIKey), &key) != nil || key.AccessKeyID == "" || key.SecretAccessKey == "" {
		return errors.New(`the secret must be a Bedrock API key, or JSON with "accessKeyId", "secretAccessKey" and perhaps "sessionToken"`)
	}
	e.secrets = append(e.secrets, key.SecretAccessKey, key.SessionToken) // AWS quotes the token when a signature does not match
	credentials := aws.Credentials{AccessKeyID: key.AccessKeyID, SecretAccessKey: key.SecretAccessKey, SessionToken: key.SessionToken}
	e.sign = func(request *http.Request, body []byte, _ string) (string, error) {
		sum := sha256.Sum256(body)
		return "", v4.NewSigner().SignHTTP(request.Context(), credentials, request, hex.EncodeToString(sum[:]), "bedrock", e.Region, time.Now())
	}
	return nil
}

func openBedrock(m *model) (format, error) {
	if !isClaude(m.Model) && !strings.HasPrefix(m.Model, "arn:") {
		return nil, fmt.Errorf("a bedrock provider runs only Claude, and %.128q is neither its id nor an ARN", m.Model)
	}
	return openClaude(m, func(s settings, beta string) outgoing {
		if s["anthropic_version"] = `"bedrock-2023-05-31"`; beta != "" {
			s["anthropic_beta"] = "[" + quote(beta) + "]"
		}
		id := strings.ReplaceAll(url.PathEscape(m.Model), ":", "%3A")
		return outgoing{path: "/model/" + id + "/invoke-with-response-stream"}
	}), nil
}

// frameReader reads AWS's binary event stream, whose frames hold Claude's events.
type frameReader struct {
	body    io.Reader
	decoder *eventstream.Decoder
}

func newFrameReader(body io.Reader) frameReader {
	return frameReader{bufio.NewReader(body), eventstream.NewDecoder()}
}

func (r frameReader) next() (event, error) {
	limited := &io.LimitedReader{R: r.body, N: maxEventBytes}
	frame, err := r.decoder.Decode(limited, nil)
	if limited.N == 0 {
		return event{}, replyTooLarge()
	}
	if err != nil {
		return event{}, err
	}
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	if header(":message-type") != "event" {
		message := header(":error-message") + gjson.GetBytes(frame.Payload, "message").Str + gjson.GetBytes(frame.Payload, "Message").Str
		return event{name: "error", data: `{"type":` + quote(header(":exception-type")+header(":error-code")) + `,"message":` + quote(message) + "}"}, nil
	}
	data := frame.Payload
	if encoded := gjson.GetBytes(data, "bytes"); encoded.Exists() {
		if data, err = base64.StdEncoding.DecodeString(encoded.Str); err != nil {
			return event{}, transient("the provider sent a chunk that is not valid base64")
		}
	}
	return event{data: string(data), isJSON: json.Valid(data)}, nil
}
