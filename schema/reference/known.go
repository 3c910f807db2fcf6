package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
)

// known lists the columns that an import carries, derives again, or has no use for, such as leases.
var known = map[string]string{
	"server_config":          "key value",
	"accounts":               "id created_at updated_at",
	"account_authorizations": "account_id signer role capability capability_cid created_at",
	"model_providers":        "id account_id name type config_cbor created_at updated_at",
	"secrets":                "id account_id name ciphertext metadata_cbor created_at updated_at",
	"mcp_servers":            "id account_id name config_cbor tools_cbor status_cbor created_at updated_at",
	"action_idempotency":     "account_id action client_request_id request_cbor response_cbor created_at",
	"agents": "id account_id definition_cbor state_dir status public_read public_chat created_at updated_at " +
		"activity_at activity_kind message_at message_from activity_session_id",
	"agent_collaborators": "agent_id account_id role status created_at updated_at accepted_at",
	"tool_documents":      "account_id agent_id name kind cid doc_cbor enabled created_at updated_at",
	"agent_drafts": "id account_id agent_id signer_secret_name title content_format content_cbor metadata_cbor edit_target location_target " +
		"path_name visibility status created_at updated_at published_at published_id published_version",
	"sessions": "id account_id agent_id title title_source status parent_session_id run_id plan_cbor model_override_cbor description " +
		"thoroughness created_at updated_at message_at message_from",
	"session_events": "id session_id seq event_cbor created_at",
	"session_continuations": "id account_id agent_id predecessor_session_id successor_session_id origin_session_id tool_call_id " +
		"initiating_event_id reason manifest_cbor created_at",
	"runs": "id account_id root_run_id parent_run_id parent_tool_call_id continued_from_run_id depth kind agent_id session_id " +
		"trigger_firing_id origin title model source_cid source_text input_cbor output_cbor error_cbor status wait_cbor attempt max_attempts " +
		"not_before queue lease_owner lease_expires_at budget_cbor usage_cbor plan_cbor created_at started_at finished_at updated_at",
	"run_journal":     "run_id seq entry_cbor created_at",
	"run_event_waits": "run_id wait_id account_id match_cbor timeout_at created_at",
	"agent_triggers": "id account_id agent_id name enabled source_cbor prompt continuation_cbor cooldown_ms merged_into created_at updated_at " +
		"last_checked_at last_fired_at last_error",
	"trigger_firings":             "id account_id agent_id trigger_id activity_key session_id activity_cbor body_digest context_cbor run_id status error created_at",
	"trigger_event_claims":        "account_id trigger_id activity_key",
	"webhook_trigger_credentials": "trigger_id secret_hash secret_ciphertext created_at",
	"activity_watermarks":         "account_id server_url cursor_cbor last_poll_at last_success_at last_error",
}

// Unread is data that an import does not reach.
type Unread struct{ What, Why string }

// Unread lists the tables and columns that hold something and that this build does not know, and the rows that belong to no agent.
func (db *DB) Unread() (unread []Unread, err error) {
	note := func(what, why, counted, table, condition string) {
		var count int64
		if err == nil {
			count, err = database.Value[int64](db.pool, `SELECT count(`+counted+`) FROM `+quote(table)+` WHERE `+condition)
		}
		if count > 0 {
			unread = append(unread, Unread{what, fmt.Sprintf("%s (rows: %d)", why, count)})
		}
	}
	for _, table := range slices.Sorted(maps.Keys(db.columns)) {
		if known[table] == "" {
			note("table "+table, "this build does not know it", "*", table, "1")
			continue
		}
		for _, column := range db.columns[table] {
			if !slices.Contains(strings.Fields(known[table]), column) {
				note("column "+table+"."+column, "this build does not know it", quote(column), table, "1")
			} else if column == "agent_id" {
				note("part of table "+table, "it belongs to no agent", "*", table, `coalesce(agent_id, '') NOT IN (SELECT id FROM agents)`)
			}
		}
	}
	return unread, err
}
