package api

import "context"

// Username logs in, and returns the name of the account that the credentials belong to.
func (c *Client) Username(ctx context.Context) (string, error) {
	type accountReply struct {
		Account struct{ Username string }
	}
	reply, err := get[accountReply](ctx, c, "/account")
	return reply.Account.Username, err
}

// Wildcard is the target of a permission for all things of a type, also future ones.
const Wildcard = "*"

// Permission lets a sub-account use something that the main account owns.
type Permission struct {
	User string `json:"user"`
	// Type is the kind of thing, such as server, storage or network.
	Type string `json:"target_type"`
	// Target is a UUID or the Wildcard.
	Target string `json:"target_identifier"`
}

// Permissions lists a sub-account's own permissions. For the main account, it lists everyone's.
func (c *Client) Permissions(ctx context.Context) ([]Permission, error) {
	type permissionsReply struct {
		Permissions struct{ Permission []Permission }
	}
	reply, err := get[permissionsReply](ctx, c, "/permission")
	return reply.Permissions.Permission, err
}
