package api

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/internal/item"
)

// maxListItems bounds the items of all the lists that one request decodes, as
// a one-byte item can take a hundred times that in memory.
const maxListItems = 100_000

// Decode reads an action into req, a pointer to a request struct, and checks it.
// Byte strings and Raw values in req alias action.
//
// Unknown fields are ignored. A field without omitempty or omitzero is
// required, and only a Nullable or a Raw may be null. The lists in a request
// may hold 100,000 items together, and a float64 must be above zero.
// A field's check tag adds rules, and a list's each tag adds them to its items:
//
//	trim       remove white space around text, before any other rule
//	name       trim, and require 1 to 256 bytes
//	min=N      at least N: an integer's value, a list's items, otherwise bytes
//	max=N      at most N, likewise
//	size=N     at most N bytes when encoded
//	oneof=a|b  one of these texts
//	map        a Raw must be a map
//
// Bad input gives an *Error with status 400 that names the field and the cause.
// Any other error means that req is not a type Decode can fill.
func Decode(action dagcbor.Raw, req any) error {
	target := reflect.ValueOf(req)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("decode into %T: not a pointer to a struct", req)
	}
	data, err := dagcbor.Normalize(action)
	if err != nil {
		return Errorf(http.StatusBadRequest, "action is %v", err)
	}
	d := decoder{itemsLeft: maxListItems}
	err = d.value(data, target.Elem(), &noChecks)
	if bad, ok := errors.AsType[*fieldError](err); ok {
		return &Error{Status: http.StatusBadRequest, Message: bad.Error()}
	}
	return err
}

// A fieldError is bad input. Its path grows as the decoder unwinds, so a valid
// request pays nothing for it.
type fieldError struct{ path, cause string }

func (e *fieldError) Error() string {
	return cmp.Or(strings.TrimPrefix(e.path, "."), "action") + " " + e.cause
}

func invalid(format string, args ...any) error {
	return &fieldError{cause: fmt.Sprintf(format, args...)}
}

// under places err beneath a step of the path, such as ".name" or "[2]".
func under(step string, err error) error {
	if bad, ok := errors.AsType[*fieldError](err); ok {
		bad.path = step + bad.path
	}
	return err
}

func wrongType(want string, data []byte) error {
	return invalid("must be %s, not %s", want, describe(data))
}

func describe(data []byte) string {
	switch data[0] {
	case item.Null:
		return "null"
	case item.False, item.True:
		return "a boolean"
	}
	switch item.MajorOf(data) {
	case item.Bytes:
		return "bytes"
	case item.Text:
		return "text"
	case item.List:
		return "a list"
	case item.Map:
		return "a map"
	case item.Tag:
		return "a link"
	default:
		return "a number"
	}
}

// A variant is a struct whose required fields depend on its type or kind.
type variant interface {
	// missingField names a required field that is absent, if there is one.
	missingField() string
}

type decoder struct{ itemsLeft uint64 }

// value decodes data, exactly one canonical value, into v.
func (d *decoder) value(data []byte, v reflect.Value, c *checks) error {
	if int64(len(data)) > c.size {
		return invalid("must have at most %d bytes when encoded, not %d", c.size, len(data))
	}
	switch target := v.Addr().Interface().(type) {
	case *dagcbor.Raw:
		return decodeRaw(data, target, c)
	case *[]byte:
		return decodeBytes(data, target, c)
	case *Content:
		return decodeContent(data, target, c)
	case *Prompt:
		return d.prompt(data, target)
	case *Weekday:
		return decodeWeekday(data, target)
	case nullable:
		null := data[0] == item.Null
		if value := target.set(null); !null {
			return d.value(data, reflect.ValueOf(value).Elem(), c)
		}
		return nil
	}
	switch v.Kind() {
	case reflect.String:
		return decodeText(data, v, c)
	case reflect.Int, reflect.Int64:
		return decodeInt(data, v, c)
	case reflect.Float64:
		return decodeAmount(data, v, c)
	case reflect.Bool:
		return decodeBool(data, v)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(data, v.Elem(), c)
	case reflect.Slice:
		return d.list(data, v, c)
	case reflect.Map:
		return d.table(data, v, c)
	case reflect.Struct:
		return d.record(data, v)
	default:
		return fmt.Errorf("decode into %s: unsupported type", v.Type())
	}
}

func (d *decoder) record(data []byte, v reflect.Value) error {
	if item.MajorOf(data) != item.Map {
		return wrongType("a map", data)
	}
	plan, err := planFor(v.Type())
	if err != nil {
		return err
	}
	present := make([]bool, len(plan))
	for key, value := range item.Fields(data) {
		i := slices.IndexFunc(plan, func(f field) bool { return f.name == string(key) })
		if i < 0 {
			continue
		}
		present[i] = true
		if err := d.value(value, v.FieldByIndex(plan[i].index), &plan[i].checks); err != nil {
			return under("."+plan[i].name, err)
		}
	}
	for i := range plan {
		if plan[i].required && !present[i] {
			return under("."+plan[i].name, invalid("is required"))
		}
	}
	if record, ok := v.Addr().Interface().(variant); ok {
		if name := record.missingField(); name != "" {
			return under("."+name, invalid("is required"))
		}
	}
	return nil
}

func (d *decoder) list(data []byte, v reflect.Value, c *checks) error {
	major, count, rest := item.Head(data)
	if major != item.List {
		return wrongType("a list", data)
	}
	n := int(count)
	if err := c.length(n, "items"); err != nil {
		return err
	}
	if count > d.itemsLeft {
		return invalid("takes the request over its limit of %d list items", maxListItems)
	}
	d.itemsLeft -= count
	v.Set(reflect.MakeSlice(v.Type(), n, n))
	for i := range n {
		var element []byte
		element, rest = item.Next(rest)
		if err := d.value(element, v.Index(i), cmp.Or(c.each, &noChecks)); err != nil {
			return under(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}

// table decodes a map whose keys are the sender's. Its checks are those of a list.
func (d *decoder) table(data []byte, v reflect.Value, c *checks) error {
	major, count, _ := item.Head(data)
	if major != item.Map {
		return wrongType("a map", data)
	}
	if err := c.length(int(count), "entries"); err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range item.Fields(data) {
		element := reflect.New(v.Type().Elem()).Elem()
		if err := d.value(value, element, cmp.Or(c.each, &noChecks)); err != nil {
			return under(fmt.Sprintf(".%.40s", key), err)
		}
		v.SetMapIndex(reflect.ValueOf(string(key)), element)
	}
	return nil
}

func (d *decoder) prompt(data []byte, p *Prompt) error {
	switch item.MajorOf(data) {
	case item.Text:
		return decodeText(data, reflect.ValueOf(&p.Markdown).Elem(), &noChecks)
	case item.List:
		return d.list(data, reflect.ValueOf(&p.Blocks).Elem(), &noChecks)
	default:
		return wrongType("text or a list of blocks", data)
	}
}

func decodeRaw(data []byte, target *dagcbor.Raw, c *checks) error {
	if c.isMap && item.MajorOf(data) != item.Map {
		return wrongType("a map", data)
	}
	*target = data
	return c.length(len(data), "bytes when encoded")
}

func decodeBytes(data []byte, target *[]byte, c *checks) error {
	if item.MajorOf(data) != item.Bytes {
		return wrongType("bytes", data)
	}
	*target, _ = item.Content(data)
	return c.length(len(*target), "bytes")
}

func decodeContent(data []byte, target *Content, c *checks) error {
	if major := item.MajorOf(data); major != item.Bytes && major != item.Text {
		return wrongType("text or bytes", data)
	}
	*target, _ = item.Content(data)
	return c.length(len(*target), "bytes")
}

func decodeText(data []byte, v reflect.Value, c *checks) error {
	if item.MajorOf(data) != item.Text {
		return wrongType("text", data)
	}
	text, _ := item.Content(data)
	if c.trim {
		text = bytes.TrimSpace(text)
	}
	if err := c.length(len(text), "bytes"); err != nil {
		return err
	}
	if c.oneOf != nil && !slices.ContainsFunc(c.oneOf, func(s string) bool { return s == string(text) }) {
		return invalid("must be one of %s, not %.40q", strings.Join(c.oneOf, ", "), text)
	}
	v.SetString(string(text))
	return nil
}

func decodeInt(data []byte, v reflect.Value, c *checks) error {
	n, ok := item.Int(data)
	if ok && !v.OverflowInt(n) {
		v.SetInt(n)
		return c.number(n)
	}
	if f, ok := item.Number(data); ok {
		return invalid("must be a whole number within range, not %g", f)
	}
	return wrongType("a whole number", data)
}

func decodeBool(data []byte, v reflect.Value) error {
	if data[0] != item.True && data[0] != item.False {
		return wrongType("a boolean", data)
	}
	v.SetBool(data[0] == item.True)
	return nil
}

func decodeAmount(data []byte, v reflect.Value, c *checks) error {
	amount, ok := item.Number(data)
	switch {
	case !ok:
		return wrongType("a number", data)
	case amount <= 0:
		return invalid("must be above 0, not %v", amount)
	case amount > float64(c.max):
		return invalid("must be at most %d, not %v", c.max, amount)
	}
	v.SetFloat(amount)
	return nil
}
