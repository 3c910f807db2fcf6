package site

// An item of a list takes as little as 2 bytes of JSON and hundreds once decoded,
// so an answer's size alone does not bound its memory. A site's own answers have
// an item in about every 100 bytes.
const (
	freeItems    = 20_000
	bytesPerItem = 16
	maxItems     = 500_000
)

// crowded reports whether the lists in a JSON text have too many items.
func crowded(data []byte) bool {
	left := min(freeItems+len(data)/bytesPerItem, maxItems)
	var open []byte
	for i, quoted := 0, false; i < len(data) && left >= 0; i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '[' || c == '{':
			if open = append(open, c); c == '[' && i+1 < len(data) && data[i+1] != ']' {
				left--
			}
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
		case c == ',' && open[len(open)-1] == '[':
			left--
		}
	}
	return left < 0
}
