package fakemodel

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var geminiAPI = &dialect{name: "gemini", parse: parseGemini, render: renderGemini, failure: googleFailure, frame: dataFrame}

func googleFailure(status int, failure *Error) []byte {
	name := map[int]string{
		http.StatusUnauthorized: "UNAUTHENTICATED", http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
		http.StatusInternalServerError: "INTERNAL", http.StatusServiceUnavailable: "UNAVAILABLE",
	}[status]
	return mustJSON(object{"error": object{"code": status, "status": cmp.Or(name, "INVALID_ARGUMENT"), "message": failure.Message}})
}

// signsCalls reports whether a model signs its calls, and gives them ids.
func signsCalls(model string) bool { return !strings.HasPrefix(model, "gemini-2") }

func parseGemini(_ *Server, request *Request, body gjson.Result) (err error) {
	var streams bool
	request.Model, streams = strings.CutSuffix(request.Model, ":streamGenerateContent")
	generation := body.Get("generationConfig")
	request.MaxOutput = int(generation.Get("maxOutputTokens").Int())
	switch {
	case !streams || !strings.HasSuffix(request.path, "?alt=sse"):
		return errors.New("the method must be streamGenerateContent, with alt=sse")
	case generation.Get("thinkingConfig.thinkingLevel").Exists() && !signsCalls(request.Model):
		return errors.New("thinking level is not supported for this model")
	}
	if system := body.Get("systemInstruction.parts.0.text"); system.Exists() {
		request.Messages = []Message{{Role: "system", Text: system.Str}}
	}
	if tools := body.Get("tools"); tools.Exists() {
		request.Tools, err = parseList("functionDeclarations", tools.Get("0.functionDeclarations"), parseDeclaration)
	}
	return cmp.Or(err, only(body, "contents systemInstruction tools generationConfig safetySettings"),
		only(generation, "maxOutputTokens thinkingConfig temperature"), each("contents", body.Get("contents"), request.addContent))
}

// parseDeclaration holds a schema to the subset that every gateway to Gemini takes.
func parseDeclaration(declaration gjson.Result) (Tool, error) {
	tool, err := newTool(declaration, "parametersJsonSchema")
	for _, keyword := range []string{"$ref", "$schema", "additionalProperties"} {
		if strings.Contains(tool.Parameters, `"`+keyword+`":`) {
			return tool, fmt.Errorf("unknown name %q in the parameters", keyword)
		}
	}
	if strings.IndexAny(tool.Name, "-0123456789") == 0 {
		return tool, errors.New("a name must start with a letter or an underscore")
	}
	return tool, err
}

func (r *Request) addContent(content gjson.Result) error {
	parts := content.Get("parts")
	results := len(parts.Get("#.functionResponse").Array())
	switch role := content.Get("role").Str; {
	case role == "model":
		return each("parts", parts, r.addModelPart)
	case role != "user":
		return errors.New("the role must be user or model")
	case results > 0:
		calls := slices.Clone(r.reply().Calls)
		if results != len(calls) || results != len(parts.Array()) {
			return errors.New("the number of function response parts must equal the number of function call parts of the turn before")
		}
		return each("parts", parts.Get("#.functionResponse"), func(result gjson.Result) error {
			call := calls[0]
			if calls = calls[1:]; result.Get("name").Str != call.Name || result.Get("id").Exists() && result.Get("id").Str != call.ID {
				return errors.New("a function response must have the name and the id of its call")
			}
			r.Messages = append(r.Messages, Message{Role: "tool", CallID: call.ID, Text: result.Get("response.output").Str})
			return only(result, "id name response")
		})
	}
	message := Message{Role: "user"}
	defer func() { r.Messages = append(r.Messages, message) }()
	return each("parts", parts, func(part gjson.Result) error {
		if image := part.Get("inlineData"); image.Exists() && image.Get("mimeType").Str != "image/gif" {
			message.Images = append(message.Images, "data:"+image.Get("mimeType").Str+";base64,"+image.Get("data").Str)
		} else if message.Text += part.Get("text").Str; message.Text == "" || image.Exists() {
			return errors.New("a part must hold text, or an image of a supported type")
		}
		return nil
	})
}

func (r *Request) addModelPart(part gjson.Result) error {
	reply, signature := r.reply(), part.Get("thoughtSignature").Str
	if signature != "" && signature != "skip_thought_signature_validator" {
		var genuine bool
		if reply.Reasoning, genuine = unseal(r.Model, signature); !genuine {
			return errors.New("corrupted thought signature")
		}
	}
	reply.Text += part.Get("text").Str
	if call := part.Get("functionCall"); call.Exists() {
		if signature == "" && len(reply.Calls) == 0 && signsCalls(r.Model) {
			return errors.New("function call is missing a thought_signature")
		}
		id := cmp.Or(call.Get("id").Str, fmt.Sprintf("unnumbered_%d", len(reply.Calls)))
		if reply.Calls = append(reply.Calls, Call{ID: id, Name: call.Get("name").Str, Arguments: call.Get("args").Raw}); !call.Get("args").IsObject() {
			return errors.New("args must be an object")
		}
		return cmp.Or(only(part, "functionCall thoughtSignature"), only(call, "id name args"), checkName(call.Get("name").Str))
	}
	return only(part, "text thought thoughtSignature")
}

// renderGemini signs the first call, or else an empty last part. Calls come whole, so broken arguments end the answer.
func renderGemini(_ *Server, request *Request, r Response) (out answer) {
	u := r.Usage
	chunk := func(part, finish, counts string) string {
		return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"index":0%s}],"usageMetadata":{"promptTokenCount":%d%s}}`, part, finish, u.Input, counts)
	}
	var signature string
	if r.Reasoning != "" || signsCalls(request.Model) {
		signature = fmt.Sprintf(`,"thoughtSignature":%q`, seal(request.Model, r.Reasoning))
	}
	if r.Reasoning != "" {
		out.add(false, chunk(fmt.Sprintf(`{"thought":true,"text":%s}`, quoted(r.Reasoning)), "", ""))
	}
	for i, text := range r.texts() {
		out.add(i > 0, chunk(fmt.Sprintf(`{"text":%s}`, quoted(text)), "", ""))
	}
	reason := cmp.Or(map[string]string{"length": "MAX_TOKENS", "content_filter": "SAFETY"}[r.Finish], "STOP")
	for _, call := range r.Calls {
		if !gjson.Valid(call.Arguments) {
			reason = "MALFORMED_FUNCTION_CALL"
			break
		}
		var id string
		if signsCalls(request.Model) {
			id = fmt.Sprintf(`"id":%s,`, quoted(call.ID))
		}
		out.add(false, chunk(fmt.Sprintf(`{"functionCall":{%s"name":%s,"args":%s}%s}`, id, quoted(call.Name), call.Arguments, signature), "", ""))
		signature = ""
	}
	out.then("%s", chunk(`{"text":""`+signature+"}", fmt.Sprintf(`,"finishReason":%q`, reason), fmt.Sprintf(
		`,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"thoughtsTokenCount":%d,"totalTokenCount":%d`, u.Cached, u.Output-u.Reasoning, u.Reasoning, u.Input+u.Output)))
	if r.Error != nil {
		out.failure = string(googleFailure(r.Error.status(), r.Error))
	}
	return out
}
