package api

// SigningIdentity is a Hypermedia account whose key the server holds for agents to publish with.
type SigningIdentity struct {
	ID string `json:"id"`
	// Name is what an agent's SigningKeys hold.
	Name      string `json:"name"`
	AccountID string `json:"accountId,omitempty"`
	Label     string `json:"label,omitempty"`
	Icon      string `json:"icon,omitempty"` // ipfs://<cid>
	ServerURL string `json:"serverUrl,omitempty"`
	Dev       bool   `json:"dev,omitempty"`
	CreatedAt int64  `json:"createdAt"`
	UpdatedAt int64  `json:"updatedAt"`
}

// ListSigningIdentities lists the caller's identities, newest first. With AgentID
// it lists those of that agent's owner, of which others see only the agent's own.
type ListSigningIdentities struct {
	AgentID string `json:"agentId,omitempty" check:"name"`
}

// Reply returns an empty response.
func (ListSigningIdentities) Reply() *ListSigningIdentitiesResponse {
	return new(ListSigningIdentitiesResponse)
}

// ListSigningIdentitiesResponse answers ListSigningIdentities.
type ListSigningIdentitiesResponse struct {
	Identities []SigningIdentity `json:"identities"`
}

// CreateSigningIdentity makes a key, and publishes its profile and home document.
type CreateSigningIdentity struct {
	Label           string `json:"label,omitempty" check:"name"`
	ClientRequestID string `json:"clientRequestId,omitempty" check:"name"`
}

// Reply returns an empty response.
func (CreateSigningIdentity) Reply() *CreateSigningIdentityResponse {
	return new(CreateSigningIdentityResponse)
}

// CreateSigningIdentityResponse answers CreateSigningIdentity.
type CreateSigningIdentityResponse struct {
	Identity SigningIdentity `json:"identity"`
}

// ImportSigningIdentity stores an existing account's key, and publishes nothing.
type ImportSigningIdentity struct {
	// Seed is the 32 bytes of an Ed25519 seed.
	Seed            []byte `json:"seed"`
	Label           string `json:"label,omitempty" check:"name"`
	ClientRequestID string `json:"clientRequestId,omitempty" check:"name"`
}

// Reply returns an empty response.
func (ImportSigningIdentity) Reply() *ImportSigningIdentityResponse {
	return new(ImportSigningIdentityResponse)
}

// ImportSigningIdentityResponse answers ImportSigningIdentity.
type ImportSigningIdentityResponse struct {
	Identity SigningIdentity `json:"identity"`
}

// UpdateSigningIdentity renames an identity, and publishes its profile again.
type UpdateSigningIdentity struct {
	Name  string `json:"name" check:"name"`
	Label string `json:"label" check:"name"`
	// Icon, if set, replaces the profile's picture.
	Icon *SigningIdentityIcon `json:"icon,omitempty"`
}

// SigningIdentityIcon is a picture to publish. A site keeps only its bytes.
type SigningIdentityIcon struct {
	Data     []byte `json:"data" check:"min=1,max=16777216"`
	MimeType string `json:"mimeType,omitempty" check:"max=256"`
	FileName string `json:"fileName,omitempty" check:"max=1024"`
}

// Reply returns an empty response.
func (UpdateSigningIdentity) Reply() *UpdateSigningIdentityResponse {
	return new(UpdateSigningIdentityResponse)
}

// UpdateSigningIdentityResponse answers UpdateSigningIdentity.
type UpdateSigningIdentityResponse struct {
	Identity SigningIdentity `json:"identity"`
}

// DeleteSigningIdentity erases a key and takes it from every agent. What it published stays.
type DeleteSigningIdentity struct {
	Name string `json:"name" check:"name"`
}

// Reply returns an empty response.
func (DeleteSigningIdentity) Reply() *DeleteSigningIdentityResponse {
	return new(DeleteSigningIdentityResponse)
}

// DeleteSigningIdentityResponse answers DeleteSigningIdentity.
type DeleteSigningIdentityResponse struct {
	Name string `json:"name"`
}

// UploadAgentMemoryFileToIpfs publishes a memory file to the site, where anyone can read it.
type UploadAgentMemoryFileToIpfs struct {
	AgentID string `json:"agentId" check:"name"`
	Path    string `json:"path"`
}

// Reply returns an empty response.
func (UploadAgentMemoryFileToIpfs) Reply() *UploadAgentMemoryFileToIpfsResponse {
	return new(UploadAgentMemoryFileToIpfsResponse)
}

// UploadAgentMemoryFileToIpfsResponse answers UploadAgentMemoryFileToIpfs.
type UploadAgentMemoryFileToIpfsResponse struct {
	AgentID  string `json:"agentId"`
	Path     string `json:"path"`
	CID      string `json:"cid"`
	URL      string `json:"url"` // ipfs://<cid>
	Size     int64  `json:"size"`
	MimeType string `json:"mimeType,omitempty"`
}
