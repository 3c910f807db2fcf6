package api

// ToolPolicy limits what all of an account's agents may do, whatever their own
// grants say. An entry names a permission, such as "write.memory", or a group of
// them, such as "write".
type ToolPolicy struct {
	// Allow, unless nil, refuses whatever it does not name.
	Allow *[]string `json:"allow,omitempty" check:"max=256" each:"name"`
	// Deny is refused even if Allow names it.
	Deny []string `json:"deny,omitempty" check:"max=256" each:"name"`
}

// GetToolPolicy reads the account's tool policy.
type GetToolPolicy struct{}

// Reply returns an empty response.
func (GetToolPolicy) Reply() *GetToolPolicyResponse { return new(GetToolPolicyResponse) }

// GetToolPolicyResponse answers GetToolPolicy and SetToolPolicy.
type GetToolPolicyResponse struct {
	Policy ToolPolicy `json:"policy"`
	// Permissions lists all that the server has, and Permitted those that Policy leaves.
	Permissions []string `json:"permissions"`
	Permitted   []string `json:"permitted"`
}

// SetToolPolicy replaces the account's tool policy. It holds from the next call.
type SetToolPolicy struct {
	Policy ToolPolicy `json:"policy"`
}

// Reply returns an empty response.
func (SetToolPolicy) Reply() *GetToolPolicyResponse { return new(GetToolPolicyResponse) }
