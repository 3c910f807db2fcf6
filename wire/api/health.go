package api

import "github.com/seed-agents/seed-agents/wire/dagcbor"

// Health is the JSON body of the health route.
type Health struct {
	Status             string   `json:"status"` // One of the Health constants.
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

	// Problems says in words why Status is not HealthOK.
	Problems []string       `json:"problems,omitempty"`
	Storage  *StorageHealth `json:"storage,omitempty"` // Once the database is open.
	Replica  *ReplicaHealth `json:"replica,omitempty"` // With a replica.
	Feed     *FeedHealth    `json:"feed,omitempty"`    // Once jobs have started.
	Sandbox  *SandboxHealth `json:"sandbox,omitempty"` // If code can run.
}

// SandboxHealth describes where code runs.
type SandboxHealth struct {
	Backend string `json:"backend"` // bubblewrap or gvisor
	Network bool   `json:"network"`
	// These say how each limit is enforced: cgroup, rlimit, polling or none.
	MemoryLimit  string `json:"memoryLimit"`
	ProcessLimit string `json:"processLimit"`
	CPULimit     string `json:"cpuLimit"`
}

// Statuses of a server. It answers actions in the first two, and 503 in the others.
const (
	HealthOK       = "ok"
	HealthDegraded = "degraded"
	HealthStarting = "starting"
	HealthStandby  = "standby"
	HealthStopping = "stopping"
)

// StorageHealth describes the database file.
type StorageHealth struct {
	DatabaseBytes int64 `json:"databaseBytes"`
	WALBytes      int64 `json:"walBytes"`
}

// ReplicaHealth describes replication.
type ReplicaHealth struct {
	State      string `json:"state"` // standby, restoring, replicating or degraded
	Durability string `json:"durability"`
	// LagMs is the age of the oldest commit that is not in the replica.
	LagMs int64 `json:"lagMs"`
	// LastSyncAt is a time up to which every commit is in the replica.
	LastSyncAt     int64  `json:"lastSyncAt,omitempty"`
	LeaseHolder    string `json:"leaseHolder,omitempty"`
	LeaseExpiresAt int64  `json:"leaseExpiresAt,omitempty"`
	// RestoredBytes of RestoreBytes have been downloaded, during a restore.
	RestoredBytes int64 `json:"restoredBytes,omitempty"`
	RestoreBytes  int64 `json:"restoreBytes,omitempty"`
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
