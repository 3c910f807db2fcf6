package actions

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const maxDetailBytes = 4 << 10

// auditRule describes a write for the audit log.
type auditRule func(c *call) (subject string, details map[string]string)

// audits records the request's field subject, which may be "" when the write is
// about the whole account, and its fields details.
func audits(subject string, details ...string) auditRule {
	return func(c *call) (name string, values map[string]string) {
		if subject != "" {
			name = c.field(subject).String()
		}
		values = map[string]string{}
		for _, detail := range details {
			field, _ := reflect.TypeOf(c.request).Elem().FieldByName(detail)
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			values[key] = auditText(c.field(detail))
		}
		return name, values
	}
}

// auditText writes out text, numbers, switches and lists of them. Bytes are how
// secrets travel, so they are never written, however deep they lie.
func auditText(value reflect.Value) string {
	var parts []string
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.String, reflect.Bool, reflect.Int, reflect.Int64:
		return fmt.Sprint(value)
	case reflect.Slice:
		for i := 0; i < value.Len() && value.Type().Elem().Kind() != reflect.Uint8; i++ {
			parts = append(parts, auditText(value.Index(i)))
		}
		return strings.Join(parts, ",")
	case reflect.Struct:
		for i := range value.NumField() {
			if key, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ","); key != "" && !value.Field(i).IsZero() {
				parts = append(parts, key+"="+auditText(value.Field(i)))
			}
		}
	}
	return strings.Join(parts, " ")
}

// record adds to the log of the account whose data the request changed.
func (c *call) record(tx *database.Tx, subject string, details map[string]string) error {
	owner := c.access.Owner
	// An invitee acts on an agent without having access to it.
	if agentID := c.field("AgentID"); c.access.AgentID == "" && agentID.IsValid() && agentID.String() != "" {
		agent, err := store.GetAgent(tx, agentID.String())
		if err != nil {
			return err
		}
		owner = agent.Account
	}
	for key, value := range details {
		details[key] = cliptext.Bytes(value, maxDetailBytes)
	}
	return store.Audit(tx, owner, api.AuditEntry{
		AccountID: c.AccountID, SignerID: c.SignerID, Action: c.Name, Subject: subject, Details: details,
	})
}

func listAuditLog(c *call, q database.Reader, r *api.ListAuditLog) (*api.ListAuditLogResponse, error) {
	before, size := int64(math.MaxInt64), pageSize(r.Limit)
	if r.BeforeSeq != nil {
		before = *r.BeforeSeq
	}
	entries, err := store.ListAudit(q, c.AccountID, before, size+1)
	if len(entries) > size {
		return &api.ListAuditLogResponse{Entries: entries[:size], NextBeforeSeq: entries[size-1].Seq}, err
	}
	return &api.ListAuditLogResponse{Entries: entries}, err
}
