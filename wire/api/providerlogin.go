package api

// Statuses of a sign-in.
const (
	LoginPending   = "pending"
	LoginCompleted = "completed"
	LoginFailed    = "failed"
)

// StartProviderOAuth begins a sign-in to a subscription, in place of the account's last one.
type StartProviderOAuth struct {
	ProviderType string `json:"providerType" check:"name"`
}

// Reply returns an empty response.
func (StartProviderOAuth) Reply() *StartProviderOAuthResponse { return new(StartProviderOAuthResponse) }

// StartProviderOAuthResponse answers StartProviderOAuth.
type StartProviderOAuthResponse struct {
	LoginID   string `json:"loginId"`
	AuthURL   string `json:"authUrl"` // For the person to open.
	ExpiresAt int64  `json:"expiresAt"`
}

// SubmitProviderOAuthCode completes a sign-in.
type SubmitProviderOAuthCode struct {
	LoginID string `json:"loginId" check:"name"`
	// Code is the code, or the whole URL that the browser was sent to.
	Code string `json:"code" check:"trim,min=1,max=8192"`
}

// Reply returns an empty response.
func (SubmitProviderOAuthCode) Reply() *SubmitProviderOAuthCodeResponse {
	return new(SubmitProviderOAuthCodeResponse)
}

// SubmitProviderOAuthCodeResponse answers SubmitProviderOAuthCode.
type SubmitProviderOAuthCodeResponse struct{}

// GetProviderOAuthStatus asks how a sign-in stands.
type GetProviderOAuthStatus struct {
	LoginID string `json:"loginId" check:"name"`
}

// Reply returns an empty response.
func (GetProviderOAuthStatus) Reply() *ProviderOAuthStatusResponse {
	return new(ProviderOAuthStatusResponse)
}

// ProviderOAuthStatusResponse answers GetProviderOAuthStatus.
type ProviderOAuthStatusResponse struct {
	LoginID string `json:"loginId"`
	Status  string `json:"status"`
	// SecretName, once it is completed, goes in a provider's SecretRefs.OAuth.
	SecretName string `json:"secretName,omitempty"`
	Error      string `json:"error,omitempty"`
}

// CancelProviderOAuth ends a sign-in that is pending.
type CancelProviderOAuth struct {
	LoginID string `json:"loginId" check:"name"`
}

// Reply returns an empty response.
func (CancelProviderOAuth) Reply() *CancelProviderOAuthResponse {
	return new(CancelProviderOAuthResponse)
}

// CancelProviderOAuthResponse answers CancelProviderOAuth.
type CancelProviderOAuthResponse struct {
	LoginID string `json:"loginId"`
}
