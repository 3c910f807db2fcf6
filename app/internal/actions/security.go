package actions

func init() {
	register(
		// Signers. RegisterSigner is audited by auth.Remember, as a signer remembered on the way is.
		action{handler: writes(registerSigner)},
		action{handler: reads(listSigners)},
		action{handler: writes(revokeSigner), audit: audits("SignerID")},

		action{handler: reads(listSecrets)},
		action{handler: writes(deleteSecret), once: true, audit: audits("Name")},
		action{handler: reads(listAuditLog)},
	)
	for name, rule := range map[string]auditRule{
		"DeleteAgent":             audits("AgentID"),
		"AcceptAgentInvite":       audits("AgentID"),
		"DeclineAgentInvite":      audits("AgentID"),
		"InviteAgentCollaborator": audits("AgentID", "AccountID", "Role"),
		"RemoveAgentCollaborator": audits("AgentID", "AccountID"),
		"SetAgentPublicRead":      audits("AgentID", "PublicRead"),
		"SetAgentPublicChat":      audits("AgentID", "PublicChat"),
		"SetModelProvider":        auditProvider,
		"SetSecret":               audits("Name"),
		"SetToolPolicy":           audits("", "Policy"),
	} {
		table[name].audit = rule
	}
	for name, limit := range map[string]quota{
		"CreateAgent":             agentQuota,
		"InviteAgentCollaborator": collaboratorQuota,
		"SetModelProvider":        providerQuota,
		"SetSecret":               secretQuota,
	} {
		table[name].quota = limit
	}
}
