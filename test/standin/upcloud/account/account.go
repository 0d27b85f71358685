// Package account is the part of a fake UpCloud API that describes an account: who may log in, with which rights,
// and what is on offer at which price. The replies have the format of the recordings in UpCloud's Go client.
package account

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// The logins of a new Account.
const (
	Token       = "planted-upcloud-token"
	MainUser    = "owner"
	SubUser     = "cluster"
	SubPassword = "planted-upcloud-password"
)

// Paths are those that an Account serves, for GET.
var Paths = []string{
	"/1.3/account", "/1.3/zone", "/1.3/plan", "/1.3/storage/template", "/1.3/permission", "/1.3/price",
	"/1.3/load-balancer/plans", "/1.3/gateway/plans", "/1.3/kubernetes/plans",
}

// Account is an http.Handler for the Paths.
type Account struct {
	mu       sync.Mutex
	settings Settings
}

// New returns an account on which the project's example stacks work.
func New() *Account { return &Account{settings: defaults()} }

// Edit changes the account, such as to give it a fault.
func (a *Account) Edit(edit func(*Settings)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.settings)
}

// Plan finds a server plan.
func (a *Account) Plan(name string) (Plan, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	plan, found := a.settings.Plans[name]
	return plan, found
}

// Template returns the title of the template with a UUID.
func (a *Account) Template(uuid string) (string, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	title, found := a.settings.Templates[uuid]
	return title, found
}

// Admit is for the other parts of a fake. It answers the request itself, and returns false, if its login is wrong
// or its path is set to fail.
func (a *Account) Admit(w http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, admitted := a.settings.admit(w, r)
	return admitted
}

func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := &a.settings
	user, admitted := s.admit(w, r)
	if !admitted {
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "GET /1.3/account":
		Reply(w, http.StatusOK, object{"account": object{"credits": 10000.0, "username": user}})
	case "GET /1.3/zone":
		Reply(w, http.StatusOK, object{"zones": object{"zone": s.zones()}})
	case "GET /1.3/plan":
		Reply(w, http.StatusOK, object{"plans": object{"plan": s.plans()}})
	case "GET /1.3/storage/template":
		Reply(w, http.StatusOK, object{"storages": object{"storage": s.templates()}})
	case "GET /1.3/permission":
		Reply(w, http.StatusOK, object{"permissions": object{"permission": s.permissions(user)}})
	case "GET /1.3/price":
		Reply(w, http.StatusOK, object{"prices": s.prices()})
	case "GET /1.3/load-balancer/plans":
		Reply(w, http.StatusOK, named(s.BalancerPlans))
	case "GET /1.3/gateway/plans":
		Reply(w, http.StatusOK, named(s.GatewayPlans))
	case "GET /1.3/kubernetes/plans":
		Reply(w, http.StatusOK, named(s.KubernetesPlans))
	default:
		Fail(w, http.StatusNotFound, "NOT_FOUND", "The fake does not serve this.")
	}
}

// admit returns the request's user. If the request must fail, it writes the error and returns false.
func (s *Settings) admit(w http.ResponseWriter, r *http.Request) (user string, admitted bool) {
	status := s.Failing[r.URL.Path]
	if status != 0 {
		Fail(w, status, "INJECTED_FAILURE", "The test made this request fail.")
		return "", false
	}
	user, admitted = s.login(r)
	if !admitted {
		Fail(w, http.StatusUnauthorized, "AUTHENTICATION_FAILED", "Authentication failed using the given credentials.")
	}
	return user, admitted
}

func (s *Settings) login(r *http.Request) (user string, known bool) {
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if isBearer {
		user, known = s.Tokens[token]
		return user, known
	}
	user, password, _ := r.BasicAuth()
	return user, password != "" && s.Passwords[user] == password
}

type object = map[string]any

// Reply writes a JSON body.
func Reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}

// Fail writes an error as the older part of the API does.
func Fail(w http.ResponseWriter, status int, code, message string) {
	Reply(w, status, object{"error": object{"error_code": code, "error_message": message}})
}
