package triggerbook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// earliestRunAt is in 1973. A model that gives less has counted in seconds.
const earliestRunAt = 1e11

// readInput reads a rule as a model writes it, in a session that may be empty. Unlike a
// client's, it may hold no unknown field, since a mistyped filter would make it fire more.
func readInput(text, name, sessionID string) (input api.TriggerInput, err error) {
	var quoted string
	if json.Unmarshal([]byte(text), &quoted) == nil {
		text = quoted
	}
	var rule map[string]any
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	decoder.UseNumber()
	if err := decoder.Decode(&rule); err != nil || rule == nil || decoder.More() {
		return input, errors.New("the trigger must be one JSON object; read ~/tools/write/triggers")
	}
	// What a read shows may be written back.
	shown, writable := fieldsOf(reflect.TypeFor[view]()), fieldsOf(reflect.TypeFor[api.TriggerInput]())
	maps.DeleteFunc(rule, func(key string, _ any) bool { return shown[key] != nil && writable[key] == nil })
	rule["name"] = name
	if err := tidy("", rule, reflect.TypeFor[api.TriggerInput]()); err != nil {
		return input, err
	}
	var encoded bytes.Buffer
	if err := json.NewEncoder(&encoded).Encode(rule); err != nil {
		return input, err
	}
	raw, err := dagcbor.FromJSON(encoded.Bytes())
	if err == nil {
		err = api.Decode(raw, &input)
	}
	if does := input.Continuation; does != nil && does.SessionID == "this" && sessionID != "" {
		does.SessionID = sessionID
	}
	return input, err
}

// fieldsOf returns the types of a record's fields, by key.
func fieldsOf(record reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, f := range reflect.VisibleFields(record) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" {
			fields[key] = f.Type
		}
	}
	return fields
}

// tidy drops the nulls of a value that is to become a record, reads its times, and refuses its unknown keys.
func tidy(path string, value any, of reflect.Type) (err error) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || of == reflect.TypeFor[api.Prompt]() {
		return nil
	}
	items, _ := value.([]any)
	for i := 0; i < len(items) && err == nil; i++ {
		err = tidy(fmt.Sprintf("%s[%d].", strings.TrimSuffix(path, "."), i), items[i], of)
	}
	record, _ := value.(map[string]any)
	fields := fieldsOf(of)
	for _, key := range slices.Sorted(maps.Keys(record)) {
		switch field, known := fields[key]; {
		case err != nil:
		case record[key] == nil:
			delete(record, key)
		case !known:
			err = fmt.Errorf("%s%s is unknown; accepted here: %s", path, key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		case key == "runAt":
			record[key], err = readMoment(path+key, record[key])
		default:
			err = tidy(path+key+".", record[key], field)
		}
	}
	return err
}

func readMoment(path string, value any) (any, error) {
	text := fmt.Sprint(value)
	if ms, err := json.Number(text).Int64(); err == nil && ms >= earliestRunAt {
		return ms, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if at, err := time.Parse(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1))); err == nil {
			return at.UnixMilli(), nil
		}
	}
	return nil, fmt.Errorf("%s must be Unix milliseconds, or a date that exists with its offset, such as 2030-01-31T09:00:00+01:00; not %.40q", path, text)
}
