package store

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

var (
	errNoInvite       = api.Errorf(http.StatusNotFound, "Agent invite not found")
	errNoCollaborator = api.Errorf(http.StatusNotFound, "Collaborator not found")
)

// Access is one account's standing with one agent.
type Access struct {
	AgentID string
	Owner   string
	// Role is empty when the account has none, or the agent does not exist.
	Role string
	// Member is set for the owner and for accepted collaborators.
	Member bool
}

// AccessTo works out account's role on an agent.
func AccessTo(q database.Reader, agentID, account string) (Access, error) {
	return database.One(q, func(row database.Row) (Access, error) {
		access := Access{AgentID: agentID}
		var publicRead, publicChat bool
		err := row.Scan(&access.Owner, &publicRead, &publicChat, &access.Role)
		switch {
		case access.Owner == account:
			access.Role, access.Member = api.RoleOwner, true
		case access.Role != "":
			access.Member = true
		case publicRead && publicChat:
			access.Role = api.RoleChatter
		case publicRead:
			access.Role = api.RoleReader
		}
		return access, err
	}, nil, `
		SELECT account, public_read, public_chat,
			coalesce((SELECT role FROM collaborators WHERE agent_id = ?1 AND account = ?2 AND accepted), '')
		FROM agents WHERE id = ?1`, agentID, account)
}

// IsShared reports whether anyone but its owner can read an agent, or is invited to.
func IsShared(q database.Reader, agentID string) (bool, error) {
	return database.Value[bool](q, `SELECT public_read OR EXISTS (SELECT 1 FROM collaborators WHERE agent_id = ?1) FROM agents WHERE id = ?1`, agentID)
}

const joinedAgents = `SELECT agent_id FROM collaborators WHERE account = ?1 AND accepted`

// JoinedAgents lists the ids of other people's agents that account has joined.
func JoinedAgents(q database.Reader, account string) ([]string, error) {
	return database.All(q, database.ScanValue[string], joinedAgents, account)
}

const collaboratorColumns = `account, role, iif(accepted, 'accepted', 'pending'), created_at, updated_at`

func scanCollaborator(row database.Row) (c api.AgentCollaboratorInfo, err error) {
	err = row.Scan(&c.AccountID, &c.Role, &c.Status, &c.CreatedAt, &c.UpdatedAt)
	return c, err
}

// ListCollaborators lists an agent's members, oldest first, and then its invitees
// if asked. The owner is not among them.
func ListCollaborators(q database.Reader, agentID string, withPending bool) ([]api.AgentCollaboratorInfo, error) {
	return database.All(q, scanCollaborator, `SELECT `+collaboratorColumns+` FROM collaborators
		WHERE agent_id = ? AND (accepted OR ?) ORDER BY accepted DESC, created_at, account`, agentID, withPending)
}

// ListInvites lists account's pending invitations, newest first.
func ListInvites(q database.Reader, account string) ([]api.AgentInviteInfo, error) {
	return database.All(q, func(row database.Row) (i api.AgentInviteInfo, err error) {
		var definition struct {
			Name string `json:"name"`
		}
		err = row.Scan(&i.AgentID, encoded{&definition}, &i.OwnerAccountID, &i.Role, &i.CreatedAt, &i.UpdatedAt)
		i.AgentName = definition.Name
		return i, err
	}, `SELECT a.id, a.definition, a.account, c.role, c.created_at, c.updated_at
		FROM collaborators c JOIN agents a ON a.id = c.agent_id
		WHERE c.account = ? AND NOT c.accepted ORDER BY c.updated_at DESC, a.id DESC`, account)
}

// Invite invites account to an agent, or changes its role. A member stays one.
func Invite(tx *database.Tx, agentID, account, role string) (api.AgentCollaboratorInfo, error) {
	collaborator, err := scanCollaborator(tx.QueryRow(`
		INSERT INTO collaborators VALUES (?1, ?2, ?3, 0, ?4, ?4)
		ON CONFLICT DO UPDATE SET role = ?3, updated_at = ?4
		RETURNING `+collaboratorColumns, agentID, account, role, tx.Now))
	if err != nil {
		return collaborator, err
	}
	return collaborator, announceMembership(tx, agentID, account)
}

// AcceptInvite makes an invitee a member.
func AcceptInvite(tx *database.Tx, agentID, account string) error {
	return changeMembership(tx, errNoInvite,
		`UPDATE collaborators SET accepted = 1, updated_at = ?3 WHERE agent_id = ?1 AND account = ?2 AND NOT accepted`,
		agentID, account, tx.Now)
}

// DeclineInvite discards a pending invitation.
func DeclineInvite(tx *database.Tx, agentID, account string) error {
	return changeMembership(tx, errNoInvite, `DELETE FROM collaborators WHERE agent_id = ? AND account = ? AND NOT accepted`, agentID, account)
}

// RemoveCollaborator removes a member or an invitation.
func RemoveCollaborator(tx *database.Tx, agentID, account string) error {
	return changeMembership(tx, errNoCollaborator, `DELETE FROM collaborators WHERE agent_id = ? AND account = ?`, agentID, account)
}

func changeMembership(tx *database.Tx, missing error, statement, agentID, account string, more ...any) error {
	changed, err := tx.Change(statement, append([]any{agentID, account}, more...)...)
	if err != nil {
		return err
	}
	if changed == 0 {
		return missing
	}
	return announceMembership(tx, agentID, account)
}

func announceMembership(tx *database.Tx, agentID, account string) error {
	access, err := AccessTo(tx, agentID, account)
	tx.Announce(AccessChanged{AgentID: agentID, Member: account})
	tx.Announce(AccountHint{account, api.Hint{Reason: api.HintAgentInvitesChanged, AgentID: agentID}})
	HintAgent(tx, access.Owner, agentID, api.HintAgentCollaboratorsChanged)
	return err
}
