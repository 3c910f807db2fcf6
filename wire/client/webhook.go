package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
)

// WebhookURL is where a webhook trigger takes deliveries.
func (c *Client) WebhookURL(triggerID string) string {
	return strings.TrimSuffix(c.routes.health, "health") + "webhooks/" + url.PathEscape(triggerID)
}

// Deliver posts a JSON payload to a webhook trigger. The secret authorises it, and not the
// client's key. A delivery that repeats an earlier one's idempotencyKey does not fire again.
func (c *Client) Deliver(ctx context.Context, triggerID, secret, idempotencyKey string, payload []byte) (*api.WebhookReceipt, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.WebhookURL(triggerID), bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+secret)
	if idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", idempotencyKey)
	}
	body, err := c.send(req)
	if err != nil {
		return nil, err
	}
	receipt := new(api.WebhookReceipt)
	if err := json.Unmarshal(body, receipt); err != nil {
		return nil, fmt.Errorf("read the webhook's receipt: %w", err)
	}
	return receipt, nil
}
