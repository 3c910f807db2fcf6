package actions

import (
	"context"
	"errors"
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// refusedWrite stands in a receipt in place of a response. Without it, whoever
// had seen the envelope could send it again once its obstacle had gone.
type refusedWrite struct {
	Status  int    `json:"refusedStatus"`
	Message string `json:"refusedMessage"`
}

// keepRefusal makes a refusal final for this envelope, unless it invites a retry.
// It returns the receipt of a twin that got there first, or else cause.
func (k *receiptKeys) keepRefusal(cause error) (twin *store.Receipt, err error) {
	refusal, stated := errors.AsType[*api.Error](cause)
	if !stated || refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusTooManyRequests {
		return nil, cause
	}
	response, err := dagcbor.Marshal(refusedWrite{refusal.Status, refusal.Message})
	if err != nil {
		return nil, err
	}
	err = k.DB.Write(context.WithoutCancel(k.ctx), func(tx *database.Tx) (err error) {
		if twin, err = store.ReceiptBySignature(tx, k.Timestamp, k.Signature); err != nil || twin != nil {
			return err
		}
		return store.KeepReceiptBySignature(tx, k.Timestamp, k.Signature, store.Receipt{Response: response})
	})
	// On a full disk the refusal still says more than the failure to keep it.
	if err != nil || twin == nil {
		return nil, cause
	}
	k.bySignature = true
	return twin, nil
}

// refusalIn returns the refusal that a receipt holds, if it holds one.
func refusalIn(receipt *store.Receipt) error {
	var refused refusedWrite
	if err := dagcbor.Unmarshal(receipt.Response, &refused); err != nil || refused.Status == 0 {
		return err
	}
	return &api.Error{Status: refused.Status, Message: refused.Message}
}
