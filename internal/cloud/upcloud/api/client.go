// Package api is a small client of UpCloud's HTTP API, for what its Pulumi plugin does not tell or does not see.
package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// BaseURLVariable moves the API to another address, as it does for UpCloud's plugin.
const BaseURLVariable = "UPCLOUD_DEBUG_API_BASE_URL"

const (
	defaultBaseURL = "https://api.upcloud.com"
	// requestTimeout covers all tries of one request.
	requestTimeout = 30 * time.Second
	maxTries       = 3
	retryPause     = 250 * time.Millisecond
	maxReplyBytes  = 32 << 20
	pageSize       = 100
	maxPages       = 50
)

// Client calls the API as one user.
type Client struct {
	baseURL     string
	credentials Credentials
}

// Connect returns a client of the real API, or of the one that [BaseURLVariable] names, with the credentials that
// [Find] gives. It sends nothing yet.
func Connect(configured Credentials) (*Client, error) {
	credentials, err := Find(configured)
	if err != nil {
		return nil, err
	}
	baseURL := cmp.Or(os.Getenv(BaseURLVariable), defaultBaseURL)
	return NewAt(baseURL, credentials)
}

// NewAt returns a client of the API at an address.
func NewAt(baseURL string, credentials Credentials) (*Client, error) {
	parsed, err := url.Parse(baseURL)
	if err != nil || parsed.Scheme == "" || parsed.Host == "" {
		return nil, fmt.Errorf("%s: is not a URL; write one such as http://127.0.0.1:8080, or unset it", BaseURLVariable)
	}
	return &Client{baseURL: strings.TrimSuffix(baseURL, "/") + "/1.3", credentials: credentials}, nil
}

// As returns a client of the same API for another user.
func (c *Client) As(credentials Credentials) *Client {
	return &Client{baseURL: c.baseURL, credentials: credentials}
}

// Source names the setting that the client's credentials came from.
func (c *Client) Source() string { return c.credentials.Source }

// Error is a reply with a status other than success.
type Error struct {
	Status int
	// Code is UpCloud's name for the error, such as SERVER_NOT_FOUND. It may be empty, and so may Message.
	Code    string
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("UpCloud answered %d %.200q", e.Status, strings.TrimSpace(e.Code+" "+e.Message))
}

// IsNotFound tells that what was asked for does not exist.
func IsNotFound(err error) bool {
	reply, answered := errors.AsType[*Error](err)
	return answered && reply.Status == http.StatusNotFound
}

// IsWrongLogin tells that the credentials are wrong. A login that is refused for another reason, such as the
// caller's address, may work elsewhere.
func IsWrongLogin(err error) bool {
	reply, answered := errors.AsType[*Error](err)
	return answered && reply.Status == http.StatusUnauthorized && !strings.Contains(reply.Code, "ADDRESS")
}

// errorOf reads both forms of an error: that of the older API, and the newer services' problem+json.
func errorOf(status int, body []byte) *Error {
	var reply struct {
		Error struct {
			Code    string `json:"error_code"`
			Message string `json:"error_message"`
		}
		Type, Title string
	}
	_ = json.Unmarshal(body, &reply) // A page from a proxy is no JSON, and leaves only the status.
	_, problem, _ := strings.Cut(reply.Type, "#ERROR_")
	return &Error{
		Status:  status,
		Code:    cmp.Or(reply.Error.Code, problem),
		Message: cmp.Or(reply.Error.Message, reply.Title),
	}
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	var reply T
	body, err := c.call(ctx, http.MethodGet, path, nil)
	if err != nil {
		return reply, err
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply, fmt.Errorf("UpCloud's answer for %s cannot be read: %w", path, err)
	}
	return reply, nil
}

// getPages reads a whole list of one of the newer services, which give ten entries unless asked for more.
func getPages[T any](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	var all []T
	for range maxPages {
		query.Set("limit", strconv.Itoa(pageSize))
		query.Set("offset", strconv.Itoa(len(all)))
		page, err := get[[]T](ctx, c, path+"?"+query.Encode())
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		if len(page) < pageSize {
			return all, nil
		}
	}
	return nil, fmt.Errorf("UpCloud's list %s has more than %d entries", path, maxPages*pageSize)
}

// call tries again after a transient failure. Each of this package's requests is safe to repeat.
func (c *Client) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for try := 1; ; try++ {
		reply, err := c.send(ctx, method, path, body)
		if err == nil || try == maxTries || !isTransient(err) {
			return reply, err
		}
		select {
		case <-time.After(time.Duration(try) * retryPause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func isTransient(err error) bool {
	reply, answered := errors.AsType[*Error](err)
	if !answered {
		return true
	}
	return reply.Status == http.StatusTooManyRequests || reply.Status >= http.StatusInternalServerError
}

func (c *Client) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "slipway")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	c.credentials.sign(request)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, errorOf(response.StatusCode, reply)
	}
	return reply, nil
}
