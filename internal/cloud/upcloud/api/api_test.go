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
	for name, c := range map[string]struct {
		configured, want Credentials
		env              map[string]string
	}{
		"the config wins": {
			configured: Credentials{Username: "a", Password: "b"}, env: map[string]string{"UPCLOUD_TOKEN": "t"},
			want: Credentials{Username: "a", Password: "b", Source: "upcloud:username and upcloud:password"},
		},
		"a token wins": {
			env:  map[string]string{"UPCLOUD_TOKEN": "t", "UPCLOUD_USERNAME": "a", "UPCLOUD_PASSWORD": "b"},
			want: Credentials{Token: "t", Source: "UPCLOUD_TOKEN"},
		},
		"the environment completes the config": {
			configured: Credentials{Username: "a"}, env: map[string]string{"UPCLOUD_PASSWORD": "b"},
			want: Credentials{Username: "a", Password: "b", Source: "UPCLOUD_USERNAME and UPCLOUD_PASSWORD"},
		},
		"a user's password in the keyring": {
			env:  map[string]string{"UPCLOUD_USERNAME": "kim"},
			want: Credentials{Username: "kim", Password: "kept-password", Source: "the password in the system's keyring"},
		},
		"a token in the keyring":          {want: Credentials{Token: "kept-token", Source: "the token in the system's keyring"}},
		"the keyring is for the real API": {env: map[string]string{BaseURLVariable: "http://127.0.0.1:0"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"UPCLOUD_TOKEN", "UPCLOUD_USERNAME", "UPCLOUD_PASSWORD", BaseURLVariable} {
				t.Setenv(variable, c.env[variable])
			}
			found, err := Find(c.configured)
			assert.Equal(t, c.want, found)
			assert.Equal(t, c.want == Credentials{}, err != nil)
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
	for _, c := range []struct {
		status, tries int
		body, want    string
		wrongLogin    bool
	}{
		{401, 1, `{"error": {"error_code": "AUTHENTICATION_FAILED", "error_message": "No."}}`, `401 "AUTHENTICATION_FAILED No."`, true},
		{401, 1, `{"error": {"error_code": "UNAUTHORIZED_ADDRESS"}}`, `401 "UNAUTHORIZED_ADDRESS"`, false},
		{404, 1, `{"type": "https://x.example/errors#ERROR_RESOURCE_NOT_FOUND", "title": "Gone\u001b"}`, `"RESOURCE_NOT_FOUND Gone\x1b"`, false},
		{502, tries, `<html>`, "UpCloud answered 502", false},
		{200, 1, `<html>`, "answer for /account cannot be read", false},
	} {
		var calls atomic.Int32
		_, err := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}).Username(t.Context())
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, c.wrongLogin, IsWrongLogin(err), c.body)
		assert.Equal(t, c.tries, int(calls.Load()), c.body)
	}
}

func TestAListIsReadToItsEndAndFilteredAgain(t *testing.T) {
	const total = 2*pageSize + 1
	objects, err := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, []string{"cluster=0"}, r.URL.Query()["label"])
		offset, _ := strconv.Atoi(r.URL.Query().Get("offset"))
		var page []string
		for i := offset; i < min(offset+pageSize, total); i++ {
			page = append(page, fmt.Sprintf(`{"uuid": "%d", "labels": [{"key": "cluster", "value": "%d"}]}`, i, i%pageSize))
		}
		_, _ = io.WriteString(w, "["+strings.Join(page, ",")+"]")
	}).List(t.Context(), LoadBalancer, map[string]string{"cluster": "0"})
	require.NoError(t, err)
	require.Len(t, objects, 3)
	assert.Equal(t, "200", objects[2].UUID)
}
