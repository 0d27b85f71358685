package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := NewAt(server.URL, Credentials{Token: "planted"})
	require.NoError(t, err)
	return client
}

func TestCredentialsComeFromWhereThePluginTakesThem(t *testing.T) {
	keyring.MockInit()
	require.NoError(t, keyring.Set(keyringService, "", "kept-token"))
	require.NoError(t, keyring.Set(keyringService, "kim", "kept-password"))
	tests := map[string]struct {
		configured, want Credentials
		env              map[string]string
	}{
		"the config wins": {
			configured: Credentials{Username: "a", Password: "b"},
			env:        map[string]string{"UPCLOUD_TOKEN": "t"},
			want:       Credentials{Username: "a", Password: "b", Source: "upcloud:username and upcloud:password"},
		},
		"a token wins": {
			env:  map[string]string{"UPCLOUD_TOKEN": "t", "UPCLOUD_USERNAME": "a", "UPCLOUD_PASSWORD": "b"},
			want: Credentials{Token: "t", Source: "UPCLOUD_TOKEN"},
		},
		"the environment completes the config": {
			configured: Credentials{Username: "a"},
			env:        map[string]string{"UPCLOUD_PASSWORD": "b"},
			want:       Credentials{Username: "a", Password: "b", Source: "UPCLOUD_USERNAME and UPCLOUD_PASSWORD"},
		},
		"a user's password in the keyring": {
			env:  map[string]string{"UPCLOUD_USERNAME": "kim"},
			want: Credentials{Username: "kim", Password: "kept-password", Source: "the password in the system's keyring"},
		},
		"a token in the keyring": {
			want: Credentials{Token: "kept-token", Source: "the token in the system's keyring"},
		},
		"the keyring is for the real API": {env: map[string]string{BaseURLVariable: "http://127.0.0.1:0"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"UPCLOUD_TOKEN", "UPCLOUD_USERNAME", "UPCLOUD_PASSWORD", BaseURLVariable} {
				t.Setenv(variable, test.env[variable])
			}
			found, err := Find(test.configured)
			assert.Equal(t, test.want, found)
			assert.Equal(t, test.want == Credentials{}, err != nil)
			assert.NotRegexp(t, "kept-", fmt.Sprintf("%v %#v", found, found))
		})
	}
}

func TestABadBaseURLDoesNotLeadToTheRealAPI(t *testing.T) {
	t.Setenv(BaseURLVariable, "localhost")
	_, err := Connect(Credentials{Token: "t"})
	assert.ErrorContains(t, err, BaseURLVariable+": is not a URL")
}

func TestErrors(t *testing.T) {
	tests := map[string]struct {
		status     int
		body       string
		want       string
		tries      int
		wrongLogin bool
	}{
		"a wrong login": {
			status:     http.StatusUnauthorized,
			body:       `{"error": {"error_code": "AUTHENTICATION_FAILED", "error_message": "No."}}`,
			want:       `401 "AUTHENTICATION_FAILED No."`,
			tries:      1,
			wrongLogin: true,
		},
		"a login from an address that is not allowed": {
			status: http.StatusUnauthorized,
			body:   `{"error": {"error_code": "UNAUTHORIZED_ADDRESS"}}`,
			want:   `401 "UNAUTHORIZED_ADDRESS"`,
			tries:  1,
		},
		"a newer service's error, with a control character": {
			status: http.StatusNotFound,
			body:   `{"type": "https://x.example/errors#ERROR_RESOURCE_NOT_FOUND", "title": "Gone\u001b"}`,
			want:   `"RESOURCE_NOT_FOUND Gone\x1b"`,
			tries:  1,
		},
		"a proxy's error": {
			status: http.StatusBadGateway,
			body:   `<html>`,
			want:   "UpCloud answered 502",
			tries:  maxTries,
		},
		"a success that is no JSON": {
			status: http.StatusOK,
			body:   `<html>`,
			want:   "answer for /account cannot be read",
			tries:  1,
		},
	}
	for name, test := range tests {
		var calls atomic.Int32
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.WriteHeader(test.status)
			_, _ = io.WriteString(w, test.body)
		})
		_, err := client.Username(t.Context())
		assert.ErrorContains(t, err, test.want, name)
		assert.Equal(t, test.wrongLogin, IsWrongLogin(err), name)
		assert.Equal(t, test.tries, int(calls.Load()), name)
	}
}

func TestAListIsReadToItsEndAndFilteredAgain(t *testing.T) {
	const total = 2*pageSize + 1
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, []string{"cluster=0"}, r.URL.Query()["label"])
		offset, _ := strconv.Atoi(r.URL.Query().Get("offset"))
		var page []string
		for i := offset; i < min(offset+pageSize, total); i++ {
			page = append(page, fmt.Sprintf(`{"uuid": "%d", "labels": [{"key": "cluster", "value": "%d"}]}`, i, i%pageSize))
		}
		_, _ = io.WriteString(w, "["+strings.Join(page, ",")+"]")
	})
	objects, err := client.List(t.Context(), LoadBalancer, map[string]string{"cluster": "0"})
	require.NoError(t, err)
	require.Len(t, objects, 3)
	assert.Equal(t, "200", objects[2].UUID)
}
