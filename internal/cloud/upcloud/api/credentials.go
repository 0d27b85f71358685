package api

import (
	"cmp"
	"errors"
	"net/http"
	"os"

	"github.com/zalando/go-keyring"

	"github.com/slipway-platform/slipway/config"
)

// Credentials are a token, or a user and its password. The token wins.
type Credentials struct {
	Token    config.Secret `json:"token"`
	Username string        `json:"username"`
	Password config.Secret `json:"password"`
	// Source names the setting that they came from, for messages.
	Source string `json:"-"`
}

// ErrNoCredentials tells that neither the config, the environment nor the keyring has credentials.
var ErrNoCredentials = errors.New(
	"UPCLOUD_TOKEN is not set; make an API token in UpCloud's control panel, and export it",
)

// keyringService is where UpCloud's own command keeps a login.
const keyringService = "UpCloud"

// Configured returns the credentials in a stack's config, from a function that looks up a full key.
func Configured(value func(key string) string) Credentials {
	return Credentials{
		Token:    config.Secret(value("upcloud:token")),
		Username: value("upcloud:username"),
		Password: config.Secret(value("upcloud:password")),
	}
}

// Find completes the configured credentials as UpCloud's plugin does: from the environment, and then from the
// system's keyring.
func Find(configured Credentials) (Credentials, error) {
	found := configured
	if found.isComplete() {
		return found.withSource("upcloud:token", "upcloud:username and upcloud:password"), nil
	}
	found.Token = config.Secret(os.Getenv("UPCLOUD_TOKEN"))
	found.Username = cmp.Or(found.Username, os.Getenv("UPCLOUD_USERNAME"))
	found.Password = cmp.Or(found.Password, config.Secret(os.Getenv("UPCLOUD_PASSWORD")))
	if found.isComplete() {
		return found.withSource("UPCLOUD_TOKEN", "UPCLOUD_USERNAME and UPCLOUD_PASSWORD"), nil
	}
	// What the keyring holds is a real login, which must not go to a stand-in for the API.
	if os.Getenv(BaseURLVariable) == "" {
		found = fromKeyring(found.Username)
	}
	if found.isComplete() {
		return found.withSource("the token in the system's keyring", "the password in the system's keyring"), nil
	}
	return Credentials{}, ErrNoCredentials
}

// fromKeyring returns the user's password, or else a token. A machine without a keyring counts as having an empty one.
func fromKeyring(username string) Credentials {
	if username != "" {
		password, _ := keyring.Get(keyringService, username)
		if password != "" {
			return Credentials{Username: username, Password: config.Secret(password)}
		}
	}
	token, _ := keyring.Get(keyringService, "")
	return Credentials{Token: config.Secret(token)}
}

func (c Credentials) isComplete() bool {
	return c.Token != "" || (c.Username != "" && c.Password != "")
}

// withSource keeps only the token or only the password, and names where that came from.
func (c Credentials) withSource(tokenSource, passwordSource string) Credentials {
	if c.Token != "" {
		return Credentials{Token: c.Token, Source: tokenSource}
	}
	return Credentials{Username: c.Username, Password: c.Password, Source: passwordSource}
}

func (c Credentials) sign(request *http.Request) {
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+string(c.Token))
		return
	}
	request.SetBasicAuth(c.Username, string(c.Password))
}
