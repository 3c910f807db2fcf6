package attachments

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
)

func TestImageTypeGoesByTheBytes(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	check(err)
	defer func() { check(db.Close()) }()
	picture := func(width int, encode func(io.Writer, image.Image) error) []byte {
		var out bytes.Buffer
		check(encode(&out, image.NewGray(image.Rect(0, 0, width, 1))))
		return out.Bytes()
	}
	small := picture(1, png.Encode)
	padded := func(size int) []byte { return append(bytes.Clone(small), make([]byte, size-len(small))...) }
	webp, err := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	check(err)

	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"jpeg":       {picture(1, func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }), "image/jpeg"},
		"gif":        {picture(1, func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }), "image/gif"},
		"webp":       {webp, "image/webp"},
		"widest":     {picture(MaxImageSide, png.Encode), "image/png"},
		"too wide":   {picture(MaxImageSide+1, png.Encode), ""},
		"largest":    {padded(MaxImageBytes), "image/png"},
		"too large":  {padded(MaxImageBytes + 1), ""},
		"magic only": {small[:12], ""},
		"text":       {[]byte("GIF89a is the name of a format"), ""},
		"svg":        {[]byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`), ""},
	} {
		staged, err := files.Stage(t.Context(), db, files.Quota{Account: "owner"}, bytes.NewReader(c.data))
		check(err)
		var got string
		check(db.Write(t.Context(), func(tx *database.Tx) error {
			id, err := staged.Keep(tx, files.Quota{Account: "owner"})
			if err != nil {
				return err
			}
			content, err := files.Find(tx, id)
			if err == nil {
				got, err = ImageType(tx, content)
			}
			return err
		}))
		if got != c.want {
			t.Errorf("%s has the type %q, want %q", name, got, c.want)
		}
	}
}
