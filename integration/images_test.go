package integration

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// readsAddress reads a message that is an attachment's address.
func readsAddress(r *fakemodel.Request) fakemodel.Response {
	if text := r.LastUserText(); strings.HasPrefix(text, "attachment:") && r.Messages[len(r.Messages)-1].Role == "user" && len(r.ToolResults()) == 0 {
		return fakemodel.ToolCall("read", map[string]string{"address": text})
	}
	return fakemodel.Text("seen")
}

func (c *chat) setVision(vision bool) {
	c.t.Helper()
	call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: api.ModelProviderConfig{Type: "custom", BaseURL: c.model.URL, Vision: vision}})
}

// attachPicture attaches a PNG of a little over side*side bytes under a name that
// says otherwise, and returns the URL that a provider must get.
func (c *chat) attachPicture(seed byte, side int) (id, url string) {
	var data bytes.Buffer
	picture := &image.Gray{Pix: fileNoise(seed, side*side), Stride: side, Rect: image.Rect(0, 0, side, side)}
	check(c.t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&data, picture))
	return c.attachFile("photo.jpg", data.Bytes()).ID, "data:image/png;base64," + base64.StdEncoding.EncodeToString(data.Bytes())
}

// wantPictures checks the images and the notes in the latest request, and returns its messages.
func (c *chat) wantPictures(notes int, urls ...string) []fakemodel.Message {
	c.t.Helper()
	requests := c.model.Requests()
	latest := requests[len(requests)-1]
	var got []string
	for _, message := range latest.Messages {
		got = append(got, message.Images...)
	}
	if gotNotes := bytes.Count(latest.Raw, []byte("[Image omitted")); !slices.Equal(got, urls) || gotNotes != notes {
		c.t.Fatalf("request %d has %d notes and the images %.130q, want %d and %.130q", latest.Number, gotNotes, got, notes, urls)
	}
	return latest.Messages
}

func (c *chat) wantPicturesInPlace(before, after []fakemodel.Message) {
	c.t.Helper()
	if !reflect.DeepEqual(before, after[:len(before)]) {
		c.t.Fatalf("the request's start changed from\n%.80v to\n%.80v", before, after)
	}
}

func (c *chat) wantShownAsImage(shown bool) {
	c.t.Helper()
	payloads := c.payloads()
	output, err := payloads[len(payloads)-2].Output.MarshalJSON()
	if check(c.t, err); bytes.Contains(output, []byte(`"shownAsImage":true`)) != shown {
		c.t.Fatalf("the read gave %s", output)
	}
}

func TestPicturesReachAVisionModelAndStayInPlace(t *testing.T) {
	t.Parallel()
	c := startChat(t, readsAddress)
	c.setVision(true)
	sentID, sent := c.attachPicture(1, 200)
	readID, read := c.attachPicture(2, 8)
	brokenID := c.attachFile("broken.png", []byte("\x89PNG\r\n\x1a\n\x00")).ID

	call(c.user, c.messageWithFiles("look", sentID, brokenID))
	first := c.wantPictures(0, sent)
	c.say("attachment:" + brokenID)
	c.wantShownAsImage(false)
	c.say("attachment:" + readID)
	c.wantShownAsImage(true)
	second := c.wantPictures(0, sent, read)
	c.wantPicturesInPlace(first, second)

	c.server.Kill()
	check(t, c.server.Start())
	c.say("again")
	c.wantPicturesInPlace(second, c.wantPictures(0, sent, read))

	c.setVision(false)
	c.say("attachment:" + readID)
	c.wantShownAsImage(false)
	c.wantPictures(2)
}

func TestPicturesPastTheBudgetTurnEarlierOnesIntoNotes(t *testing.T) {
	t.Parallel()
	c := startChat(t, readsAddress)
	c.setVision(true)
	id, url := c.attachPicture(1, 2000) // three fit
	smallID, small := c.attachPicture(2, 8)
	for count := 1; count <= 3; count++ {
		call(c.user, c.messageWithFiles("look", id))
		c.wantPictures(0, slices.Repeat([]string{url}, count)...)
	}
	call(c.user, c.messageWithFiles("look", id))
	before := c.wantPictures(3, url)

	c.server.Kill()
	check(t, c.server.Start())
	call(c.user, c.messageWithFiles("look", smallID))
	c.wantPicturesInPlace(before, c.wantPictures(3, url, small))
}
