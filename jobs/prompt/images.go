package prompt

import (
	"slices"

	"github.com/seed-agents/seed-agents/schema/attachments"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// imageBudget is how many bytes of images one request carries, which keeps it
// within what providers accept. When a round's images do not fit behind the
// earlier ones, all of those become notes at once, so the prefix changes rarely.
const imageBudget = 14 << 20

// encoder encodes one session's messages for one model. A stored image is only
// an attachment's id, and gets its bytes here.
type encoder struct {
	q         database.Reader
	model     llm.Model
	sessionID string
}

// imagesOf lists the attachments that the model is shown with their message.
func (e encoder) imagesOf(files []api.SessionAttachmentInfo) (images []llm.Image, err error) {
	if !e.model.Vision() {
		return nil, nil
	}
	for _, file := range files {
		_, content, err := attachments.Open(e.q, e.sessionID, file.ID)
		if err != nil {
			return nil, err
		}
		mimeType, err := attachments.ImageType(e.q, content)
		if err != nil {
			return nil, err
		}
		if mimeType != "" {
			images = append(images, llm.Image{MimeType: mimeType, Ref: file.ID})
		}
	}
	return images, nil
}

// imageBytes is the size of the images that append would load.
func (e encoder) imageBytes(messages []llm.Message) (total int64, err error) {
	_, total, err = e.withImages(messages, false)
	return total, err
}

// append encodes one round's messages, with their images or with notes for them.
func (e encoder) append(encoded []byte, messages []llm.Message, showImages bool) (_ []byte, imageBytes int64, err error) {
	if showImages {
		messages, imageBytes, err = e.withImages(messages, true)
	}
	return e.model.Append(encoded, messages...), imageBytes, err
}

// withImages goes through the images of one round that fit the budget, and loads
// them into a copy of messages if asked.
func (e encoder) withImages(messages []llm.Message, load bool) (_ []llm.Message, total int64, _ error) {
	if !e.model.Vision() {
		return messages, 0, nil
	}
	messages = slices.Clone(messages)
	for m := range messages {
		images := slices.Clone(messages[m].Images)
		messages[m].Images = images
		for i := range images {
			_, content, err := attachments.Open(e.q, e.sessionID, images[i].Ref)
			if err == nil && total+content.Size <= imageBudget {
				if total += content.Size; load {
					images[i].Data, err = content.ReadAll(e.q)
				}
			}
			if err != nil {
				return nil, 0, err
			}
		}
	}
	return messages, total, nil
}
