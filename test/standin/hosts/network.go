package hosts

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/test/bufconn"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
)

// service is a port of a host, in memory.
type service struct{ *bufconn.Listener }

// Dial connects to a simulated host or to the load balancer. It never uses the real network.
func (w *World) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	name, port, _ := net.SplitHostPort(address)
	w.mu.Lock()
	h := w.hosts[name]
	if w.balancers[name] && port == "6443" {
		var healthy []*Host
		for _, candidate := range w.hosts {
			if candidate.serves() {
				healthy = append(healthy, candidate)
			}
		}
		if len(healthy) > 0 {
			h = healthy[rand.IntN(len(healthy))]
		}
	}
	if h == nil || !h.listensOn(port) {
		w.mu.Unlock()
		return nil, fmt.Errorf("dial tcp %s: connection refused", address)
	}
	if h.services[port] == nil {
		h.services[port] = h.listen(port)
	}
	listener := h.services[port]
	w.mu.Unlock()
	conn, err := listener.DialContext(ctx)
	if err == nil {
		w.do(func() { h.conns = append(h.conns, conn) })
	}
	return conn, err
}

func (h *Host) listensOn(port string) bool {
	if h.dead {
		return false
	}
	switch port {
	case "22":
		return true
	case "2379":
		return h.etcdData
	case "6443":
		return h.version != "" && !h.apiStopped
	default:
		return false
	}
}

// acceptAll serves each connection in a goroutine of its own, until the listener is closed.
func acceptAll(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go serve(conn)
	}
}

func (h *Host) listen(port string) *service {
	listener := bufconn.Listen(32 << 10)
	stop := func() { _ = listener.Close() }
	switch port {
	case "22":
		go acceptAll(listener, h.serveSSH)
	case "2379":
		server := grpc.NewServer(grpc.Creds(credentials.NewTLS(h.tls("etcd/ca"))))
		pb.RegisterClusterServer(server, &etcdServer{host: h})
		pb.RegisterMaintenanceServer(server, &etcdServer{host: h})
		go func() { _ = server.Serve(listener) }()
		stop = server.Stop
	default:
		server := &http.Server{Handler: http.HandlerFunc(h.serveAPI), ErrorLog: log.New(io.Discard, "", 0)}
		config := h.tls("ca")
		if h.world.upstream != nil {
			config.NextProtos = []string{"h2"} // over HTTP/1, a reverse proxy now and then drops a connection
		}
		go func() { _ = server.Serve(tls.NewListener(listener, config)) }()
		stop = func() { _ = server.Close() }
	}
	h.world.closers = append(h.world.closers, stop)
	return &service{listener}
}

// tls returns a server's configuration. Its certificate is signed by the named CA among the host's files, and is
// valid for the names in the host's kubeadm settings.
func (h *Host) tls(name string) *tls.Config {
	ca := pki.Pair{
		Public:  h.files["/etc/kubernetes/pki/"+name+".crt"],
		Private: h.files["/etc/kubernetes/pki/"+name+".key"],
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(h.address)}}
	settings := settingsIn(h.files[kubeadmFile])
	endpoint, _, _ := net.SplitHostPort(settings.ControlPlaneEndpoint)
	template.DNSNames = append([]string{endpoint}, settings.APIServer.CertSANs...)
	for _, name := range template.DNSNames {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		}
	}
	leaf, _ := ca.Sign(template)
	certificate, _ := leaf.Parsed()
	return &tls.Config{
		Certificates: []tls.Certificate{certificate},
		ClientCAs:    ca.Pool(),
		ClientAuth:   tls.RequireAndVerifyClientCert,
		// These two settings make the handshake as cheap as it can be.
		CurvePreferences:       []tls.CurveID{tls.X25519},
		SessionTicketsDisabled: true,
	}
}

// Proxy serves the world by SOCKS on loopback, and returns the environment that sends SSH and HTTPS there.
func (w *World) Proxy(t testing.TB) []string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go acceptAll(listener, w.relay)
	url := "socks5://" + listener.Addr().String()
	return []string{"ALL_PROXY=" + url, "HTTPS_PROXY=" + url, "NO_PROXY=127.0.0.1,localhost"}
}

func (w *World) relay(client net.Conn) {
	defer client.Close()
	address, err := socksTarget(client)
	if err != nil {
		return
	}
	server, err := w.Dial(context.Background(), "tcp", address)
	reply := []byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}
	if err != nil {
		reply[1] = 5 // refused
	}
	_, _ = client.Write(reply)
	if err == nil {
		join(client, server)
	}
}

// socksTarget answers a SOCKS5 client's greeting, and returns the address that the client asks for.
func socksTarget(client net.Conn) (string, error) {
	var readErr error
	read := func(n byte) []byte {
		data := make([]byte, n)
		_, err := io.ReadFull(client, data)
		readErr = errors.Join(readErr, err)
		return data
	}
	methodCount := read(2)[1]
	read(methodCount)
	_, _ = client.Write([]byte{5, 0}) // version 5, no authentication

	const ipv4 = 1
	var host string
	addressType := read(4)[3]
	if addressType == ipv4 {
		host = net.IP(read(4)).String()
	} else {
		length := read(1)[0]
		host = string(read(length))
	}
	port := binary.BigEndian.Uint16(read(2))
	return net.JoinHostPort(host, strconv.Itoa(int(port))), readErr
}

// join copies both ways until either ends.
func join(a, b io.ReadWriteCloser) {
	pump := func(to, from io.ReadWriteCloser) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
		_ = from.Close()
	}
	go pump(a, b)
	pump(b, a)
}
