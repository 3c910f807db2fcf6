package actions

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func listAgentInvites(c *call, q database.Reader, _ *api.ListAgentInvites) (*api.ListAgentInvitesResponse, error) {
	invites, err := store.ListInvites(q, c.AccountID)
	return &api.ListAgentInvitesResponse{Invites: invites}, err
}

func acceptAgentInvite(c *call, tx *database.Tx, r *api.AcceptAgentInvite) (*api.AcceptAgentInviteResponse, error) {
	if err := store.AcceptInvite(tx, r.AgentID, c.AccountID); err != nil {
		return nil, err
	}
	agent, err := store.AgentInfo(tx, r.AgentID, c.AccountID)
	return &api.AcceptAgentInviteResponse{Agent: agent}, err
}

func declineAgentInvite(c *call, tx *database.Tx, r *api.DeclineAgentInvite) (*api.DeclineAgentInviteResponse, error) {
	return &api.DeclineAgentInviteResponse{AgentID: r.AgentID}, store.DeclineInvite(tx, r.AgentID, c.AccountID)
}

func listAgentCollaborators(c *call, q database.Reader, r *api.ListAgentCollaborators) (*api.ListAgentCollaboratorsResponse, error) {
	agent, err := store.GetAgent(q, r.AgentID)
	if err != nil {
		return nil, err
	}
	owner := api.AgentCollaboratorInfo{
		AccountID: agent.Account, Role: api.RoleOwner, Status: api.CollaboratorAccepted,
		CreatedAt: agent.CreatedAt, UpdatedAt: agent.UpdatedAt,
	}
	others, err := store.ListCollaborators(q, agent.ID, c.access.Role == api.RoleOwner)
	return &api.ListAgentCollaboratorsResponse{
		AgentID: agent.ID, PublicRead: agent.PublicRead, PublicChat: agent.PublicChat,
		Collaborators: append([]api.AgentCollaboratorInfo{owner}, others...),
	}, err
}

func inviteAgentCollaborator(c *call, tx *database.Tx, r *api.InviteAgentCollaborator) (*api.InviteAgentCollaboratorResponse, error) {
	if _, err := principal.Parse(r.AccountID); err != nil {
		return nil, invalid("accountId must be an account id such as z6Mk…: %v", err)
	}
	if r.AccountID == c.access.Owner {
		return nil, invalid("accountId is the agent's owner, who cannot be invited")
	}
	collaborator, err := store.Invite(tx, r.AgentID, r.AccountID, r.Role)
	return &api.InviteAgentCollaboratorResponse{Collaborator: collaborator}, err
}

func removeAgentCollaborator(_ *call, tx *database.Tx, r *api.RemoveAgentCollaborator) (*api.RemoveAgentCollaboratorResponse, error) {
	return &api.RemoveAgentCollaboratorResponse{AgentID: r.AgentID, AccountID: r.AccountID}, store.RemoveCollaborator(tx, r.AgentID, r.AccountID)
}

func setAgentPublicRead(c *call, tx *database.Tx, r *api.SetAgentPublicRead) (*api.SetAgentPublicReadResponse, error) {
	agent, err := changePublicAccess(c, tx, func(agent *store.Agent) {
		agent.PublicRead, agent.PublicChat = r.PublicRead, r.PublicRead && agent.PublicChat
	})
	return &api.SetAgentPublicReadResponse{Agent: agent}, err
}

func setAgentPublicChat(c *call, tx *database.Tx, r *api.SetAgentPublicChat) (*api.SetAgentPublicChatResponse, error) {
	agent, err := changePublicAccess(c, tx, func(agent *store.Agent) { agent.PublicChat = r.PublicChat })
	return &api.SetAgentPublicChatResponse{Agent: agent}, err
}

func changePublicAccess(c *call, tx *database.Tx, change func(*store.Agent)) (api.AgentInfo, error) {
	agent, err := store.GetAgent(tx, c.access.AgentID)
	if err != nil {
		return api.AgentInfo{}, err
	}
	if change(&agent); agent.PublicChat && !agent.PublicRead {
		return api.AgentInfo{}, invalid("publicChat needs publicRead to be on")
	}
	if err := store.SavePublicAccess(tx, agent); err != nil {
		return api.AgentInfo{}, err
	}
	return store.AgentInfo(tx, agent.ID, c.AccountID)
}
