package config

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Tunnel configures cloudflared.
type Tunnel struct {
	// Turns the tunnel on or off. By default it is on when token, credentials or routes is set.
	Enabled *bool `json:"enabled"`
	// The token of a tunnel whose routes are managed at Cloudflare.
	Token Secret `json:"token" format:"tunnelToken"`
	// The content of the JSON file that `cloudflared tunnel create` writes. Set it in place of token to list the routes
	// here.
	Credentials Secret `json:"credentials" format:"tunnelCredentials"`
	// Where requests for each host name go. The first route that matches is used, and any other request gets a 404. Routes
	// need credentials.
	Routes []Route `json:"routes"`
	// The namespace, which the add-on creates and deletes.
	Namespace string `json:"namespace" default:"cloudflared" format:"namespace"`
	// The value of the tier label on the namespace and the Deployment.
	Tier string `json:"tier" default:"edge" format:"labelValue"`
	// The cloudflared image.
	Image string `json:"image" default:"docker.io/cloudflare/cloudflared:2026.8.2" format:"image"`
	// How many connectors run. Cloudflare allows 25 for a tunnel.
	Replicas int `json:"replicas" default:"3" min:"1" max:"25"`
	// The CPU and memory of each pod. By default each requests 15m of CPU and 128Mi of memory, and its memory limit equals
	// its request.
	Resources Resources `json:"resources"`
	// A TLS Secret to create in the namespace.
	TLSSecret *TLSSecret `json:"tlsSecret"`
	// A NetworkPolicy that limits the connectors to DNS, Cloudflare and the cluster's pods.
	NetworkPolicy TunnelNetworkPolicy `json:"networkPolicy"`
	// How long to wait for the pods to connect.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// Route sends the requests for one host name to a Service.
type Route struct {
	// The public host name, or a wildcard such as *.example.com.
	Hostname string `json:"hostname" format:"hostname" required:"a host name, such as app.example.com"`
	// A regular expression that the request's path must match.
	Path string `json:"path" format:"regexp"`
	// Where the requests go: a Service that speaks HTTP, written namespace/name:port, or an http, https, tcp, ssh or rdp
	// URL. By default the ingress.
	Service string `json:"service" format:"origin"`
}

// address returns the origin's IP address, if it is given as one.
func (r Route) address() netip.Addr {
	u, err := url.Parse(r.Service)
	if err != nil {
		return netip.Addr{}
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip
}

// TLSSecret is a named Secret with a certificate and its key.
type TLSSecret struct {
	// The Secret's name.
	Name string `json:"name" default:"tls" format:"objectName"`
	// The certificate chain, as PEM.
	Certificate string `json:"certificate" format:"certificate" required:"a PEM certificate" mayHold:"a private key"`
	// The private key, as PEM.
	Key Secret `json:"key" required:"a PEM private key, with --secret"`
}

// KeyPair returns the Secret's content.
func (s TLSSecret) KeyPair() *KeyPair { return &KeyPair{Certificate: s.Certificate, Key: s.Key} }

func (s *TLSSecret) check(r report) { s.KeyPair().check(r) }

// TunnelNetworkPolicy limits the connectors to DNS, Cloudflare and the cluster's pods.
type TunnelNetworkPolicy struct {
	// Turns the NetworkPolicy on or off.
	Enabled *bool `json:"enabled" default:"true"`
	// Networks outside the cluster that routes may also go to.
	AllowTo []netip.Prefix `json:"allowTo" order:"any"`
}

// On tells whether the tunnel is enabled. The settings need not be resolved.
func (t Tunnel) On() bool {
	if t.Enabled != nil {
		return *t.Enabled
	}
	return t.Token != "" || t.Credentials != "" || len(t.Routes) > 0
}

// On tells whether a resolved policy is enabled.
func (p TunnelNetworkPolicy) On() bool { return isOn(p.Enabled) }

func (t *Tunnel) defaults() {
	t.Enabled = new(t.On())
	requests := &t.Resources.Requests
	requests.CPU = cmp.Or(requests.CPU, "15m")
	requests.Memory = cmp.Or(requests.Memory, "128Mi")
}

func (t *Tunnel) check(r report) {
	// This default waits until here, so that a bad request is not reported as a bad limit too.
	t.Resources.Limits.Memory = cmp.Or(t.Resources.Limits.Memory, t.Resources.Requests.Memory)
	t.checkRoutes(r.at("routes"))
	if !t.On() {
		return
	}
	hasRoutes := len(t.Routes) > 0
	switch {
	case t.Token != "" && t.Credentials != "":
		r.at("credentials").addf("is set together with token; keep one")
	case t.Token != "" && hasRoutes:
		r.at("routes").addf(
			"are ignored with a token, whose routes live at Cloudflare; remove them or set credentials in place of token")
	case t.Credentials != "" && !hasRoutes:
		r.at("routes").addf(
			"is empty, so the tunnel would serve nothing; add an entry such as {hostname: app.example.com}")
	case t.Credentials == "" && hasRoutes:
		r.at("credentials").addf("is required with routes; " +
			"run `pulumi config set --stack STACK --secret --path slipway:tunnel.credentials < TUNNEL-ID.json`")
	case t.Token == "" && t.Credentials == "":
		r.at("token").addf(
			"is required; run `pulumi config set --stack STACK --secret --path slipway:tunnel.token`, or set enabled: false")
	}
}

// checkRoutes finds the routes that never match, because an earlier one takes all their requests.
func (t *Tunnel) checkRoutes(r report) {
	type match struct{ hostname, path string }
	indexByMatch := map[match]int{}
	for i, route := range entries(t.Routes) {
		if r.index(i).at("hostname").failed() {
			continue // It may be of any length.
		}
		for _, hostname := range hostnamesCovering(route.Hostname) {
			for _, path := range []string{"", route.Path} {
				if earlier, hidden := indexByMatch[match{hostname, path}]; hidden {
					r.index(i).at("hostname").addf(
						"%s is never reached, as routes[%d] matches first; move it up or remove it", show(route.Hostname), earlier)
				}
			}
		}
		indexByMatch[match{route.Hostname, route.Path}] = i
	}
}

// hostnamesCovering returns a host name and each wildcard that matches it. For a.b.io those are *.b.io and *.io.
func hostnamesCovering(hostname string) []string {
	covering := []string{hostname}
	labels := strings.Split(hostname, ".")
	for i := 1; i < len(labels); i++ {
		covering = append(covering, "*."+strings.Join(labels[i:], "."))
	}
	return covering
}

func origin(text string) (string, error) {
	if service, err := ParseServiceAddress(text); err == nil {
		return service.String(), nil
	}
	invalid := errors.New(
		"is not an origin; write namespace/name:port, or an http, https, tcp, ssh or rdp URL without a path")
	target, ok := parseURL(text, "http", "https", "tcp", "ssh", "rdp")
	if !ok || target.User != nil {
		return "", invalid
	}
	if strings.Trim(target.Path, "/") != "" || target.RawQuery != "" || target.Fragment != "" {
		return "", invalid
	}
	if _, err := strconv.ParseUint(cmp.Or(target.Port(), "80"), 10, 16); err != nil {
		return "", errors.New("has a port out of range; use 1 to 65535")
	}
	return target.Scheme + "://" + target.Host, nil
}

// CheckTunnelToken returns a tunnel token without surrounding space, or says why the text is not one. A sealed secret
// passes as it is.
func CheckTunnelToken(text string) (string, error) {
	if Secret(text).Sealed() {
		return text, nil
	}
	invalid := errors.New("is not a tunnel token; " +
		"copy only the long text that starts with eyJ, as `cloudflared tunnel token NAME` prints it")
	text = strings.TrimSpace(text)
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", invalid
	}
	var token struct {
		Account string    `json:"a"`
		Tunnel  uuid.UUID `json:"t"`
		Secret  []byte    `json:"s"`
	}
	err = json.Unmarshal(data, &token)
	if err != nil || token.Account == "" || token.Tunnel == uuid.Nil || len(token.Secret) == 0 {
		return "", invalid
	}
	return text, nil
}

// TunnelCredentials is the file that `cloudflared tunnel create` writes.
type TunnelCredentials struct {
	AccountTag   string
	TunnelID     uuid.UUID
	TunnelSecret []byte
}

// ParseTunnelCredentials reads the text of a credentials file.
func ParseTunnelCredentials(text string) (TunnelCredentials, error) {
	var parsed TunnelCredentials
	err := json.Unmarshal([]byte(text), &parsed)
	if err != nil || parsed.AccountTag == "" || parsed.TunnelID == uuid.Nil || len(parsed.TunnelSecret) == 0 {
		return TunnelCredentials{}, errors.New("is not a tunnel's credentials; " +
			"give the JSON with AccountTag, TunnelID and TunnelSecret that `cloudflared tunnel create` writes")
	}
	return parsed, nil
}

// CheckTunnelCredentials returns the text of a credentials file without surrounding space, or says what is wrong
// with it. A sealed secret passes as it is.
func CheckTunnelCredentials(text string) (string, error) {
	if Secret(text).Sealed() {
		return text, nil
	}
	text = cleanText(text)
	_, err := ParseTunnelCredentials(text)
	return text, err
}
