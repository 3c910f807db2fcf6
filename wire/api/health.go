package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Health is the JSON body of the health route.
type Health struct {
	Status             string   `json:"status"` // "ok" when the server is up.
	Uptime             float64  `json:"uptime"` // In seconds.
	Version            string   `json:"version"`
	Protocol           int      `json:"protocol"`
	MinClientProtocol  int      `json:"minClientProtocol"`
	HMServerURL        string   `json:"hmServerUrl"`
	IPFSServerURL      string   `json:"ipfsServerUrl"`
	WebTools           WebTools `json:"webTools"`
	SubscriptionAuth   bool     `json:"subscriptionAuth"`
	CodeExec           bool     `json:"codeExec"`
	CodeExecReason     string   `json:"codeExecReason,omitempty"`
	CodeExecReasonCode string   `json:"codeExecReasonCode,omitempty"`
	CodeExecRuntimes   []string `json:"codeExecRuntimes"`
}

// MarshalJSON writes a nil list as [], since clients do not expect null.
func (h Health) MarshalJSON() ([]byte, error) { return toJSON(dagcbor.Marshal(h)) }

// WebTools says which web tools the server can offer.
type WebTools struct {
	Search      bool `json:"search"`
	ReadBrowser bool `json:"readBrowser"`
}

// Version is the JSON body of the version route.
type Version struct {
	Version           string `json:"version"`
	Commit            string `json:"commit"`
	Branch            string `json:"branch"`
	Date              string `json:"date"`
	Protocol          int    `json:"protocol"`
	MinClientProtocol int    `json:"minClientProtocol"`
}
