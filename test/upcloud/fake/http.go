package fake

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

const version = "/1.3"

// problem is an error as the API reports it.
type problem struct {
	status     int
	code, text string
}

func (p *problem) Error() string { return p.text }

func refuse(status int, code, format string, args ...any) error {
	return &problem{status: status, code: code, text: fmt.Sprintf(format, args...)}
}

// call is a request on its way through a handler.
type call struct {
	*http.Request
	// after runs once the API's lock is free, and before the reply.
	after func()
}

// decode reads the body over what target already holds, which is how the API merges.
func (c *call) decode(target any) error {
	err := json.NewDecoder(c.Body).Decode(target)
	if err != nil {
		return refuse(http.StatusBadRequest, "JSON_MALFORMED", "%v", err)
	}
	return nil
}

// unwrap is decode for the older services, which put each object under its kind.
func (c *call) unwrap(key string, target any) error {
	var wrapper map[string]json.RawMessage
	if err := c.decode(&wrapper); err != nil {
		return err
	}
	c.Body = io.NopCloser(bytes.NewReader(wrapper[key]))
	return c.decode(target)
}

func wrap[T any](key string, value T) map[string]T { return map[string]T{key: value} }

// handler returns what to send as JSON, or nil. It runs under the API's lock.
type handler func(c *call) (any, error)

// on makes a handler that finds the object which the path names, and passes it to handle.
func on[T any](find func(*call) (T, error), handle func(*call, T) (any, error)) handler {
	return func(c *call) (any, error) {
		found, err := find(c)
		if err != nil {
			return nil, err
		}
		return handle(c, found)
	}
}

// show answers with an object as it is stored.
func show[T any](_ *call, object T) (any, error) { return object, nil }

// handle routes a pattern such as "GET /server/{id}". status is that of a success.
func (a *API) handle(pattern string, status int, h handler) {
	a.mux.HandleFunc(strings.Replace(pattern, " ", " "+version, 1), func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, after: func() {}}
		data, err := a.run(h, c)
		if err != nil {
			writeProblem(w, r, err)
			return
		}
		c.after()
		if data != nil {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		_, _ = w.Write(data)
	})
}

func (a *API) run(h handler, c *call) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	reply, err := h(c)
	if err != nil || reply == nil {
		return nil, err
	}
	return json.Marshal(reply)
}

func (a *API) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.URL.Path = strings.TrimSuffix(r.URL.Path, "/")
	fails := a.record(Request{Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, version), Body: string(body)})
	if fails {
		writeProblem(w, r, refuse(http.StatusServiceUnavailable, "SERVICE_UNAVAILABLE", "injected failure"))
		return
	}
	admitted := a.Account.Admit(w, r)
	if admitted {
		a.mux.ServeHTTP(w, r)
	}
}

// record adds a request to [API.Requests], and reports whether [API.FailWhen] makes it fail.
func (a *API) record(r Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests = append(a.requests, r)
	return a.fail != nil && a.fail(r)
}

func (a *API) unknownCall(w http.ResponseWriter, r *http.Request) {
	a.t.Errorf("the fake of UpCloud's API has no %s %s", r.Method, r.URL.Path)
	writeProblem(w, r, refuse(http.StatusNotImplemented, "NOT_IMPLEMENTED", "The fake has no such call."))
}

// newerService matches the services that speak bare JSON, and fail as RFC 7807 has it.
var newerService = regexp.MustCompile(`^/1\.3/(gateway|load-balancer|kubernetes|object-storage-2)`)

func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	p, known := errors.AsType[*problem](err)
	if !known {
		p = &problem{status: http.StatusInternalServerError, code: "INTERNAL_ERROR", text: err.Error()}
	}
	if !newerService.MatchString(r.URL.Path) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(p.status)
		_ = json.NewEncoder(w).Encode(wrap("error", map[string]string{"error_code": p.code, "error_message": p.text}))
		return
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.status)
	_ = json.NewEncoder(w).Encode(struct {
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
	}{"https://developers.upcloud.com/1.3/errors#ERROR_" + p.code, p.text, p.status})
}
