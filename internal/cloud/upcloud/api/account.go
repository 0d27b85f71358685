package api

import "context"

// Username logs in, and returns whose the credentials are.
func (c *Client) Username(ctx context.Context) (string, error) {
	reply, err := get[struct{ Account struct{ Username string } }](ctx, c, "/account")
	return reply.Account.Username, err
}

// Wildcard is the target of a permission for all things of a type, also future ones.
const Wildcard = "*"

// Permission lets a sub-account reach something of the main account's.
type Permission struct {
	User string `json:"user"`
	// Type is such as server, storage or network.
	Type string `json:"target_type"`
	// Target is a UUID or the Wildcard.
	Target string `json:"target_identifier"`
}

// Permissions lists a sub-account's own, or for the main account everyone's.
func (c *Client) Permissions(ctx context.Context) ([]Permission, error) {
	reply, err := get[struct {
		Permissions struct{ Permission []Permission }
	}](ctx, c, "/permission")
	return reply.Permissions.Permission, err
}
