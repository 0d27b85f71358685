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

// Dial reaches a host or the load balancer, and nothing else.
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
	open := h != nil && !h.dead && (port == "22" || port == "2379" && h.etcdData || port == "6443" && h.version != "" && !h.apiStopped)
	if !open {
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

func (h *Host) listen(port string) *service {
	listener := bufconn.Listen(32 << 10)
	stop := func() { _ = listener.Close() }
	switch port {
	case "22":
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go h.serveSSH(conn)
			}
		}()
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

// tls serves with the CA that the host was given, under the names that kubeadm was told.
func (h *Host) tls(name string) *tls.Config {
	ca := pki.Pair{Public: h.files["/etc/kubernetes/pki/"+name+".crt"], Private: h.files["/etc/kubernetes/pki/"+name+".key"]}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(h.address)}}
	settings := settingsIn(h.files[kubeadmFile])
	endpoint, _, _ := net.SplitHostPort(settings.ControlPlaneEndpoint)
	template.DNSNames = append([]string{endpoint}, settings.APIServer.CertSANs...)
	leaf, _ := ca.Sign(template)
	certificate, _ := leaf.Parsed()
	return &tls.Config{
		Certificates: []tls.Certificate{certificate}, ClientCAs: ca.Pool(), ClientAuth: tls.RequireAndVerifyClientCert,
		CurvePreferences: []tls.CurveID{tls.X25519}, SessionTicketsDisabled: true, // the cheapest handshake
	}
}

// Proxy serves the world by SOCKS on loopback, and returns the environment that sends SSH and HTTPS there.
func (w *World) Proxy(t testing.TB) []string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go w.relay(conn)
		}
	}()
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
	if _, _ = client.Write(reply); err == nil {
		join(client, server)
	}
}

func socksTarget(client net.Conn) (address string, err error) {
	read := func(n byte) []byte {
		data := make([]byte, n)
		_, failed := io.ReadFull(client, data)
		err = errors.Join(err, failed)
		return data
	}
	read(read(2)[1])
	_, _ = client.Write([]byte{5, 0})
	if kind := read(4)[3]; kind == 1 {
		address = net.IP(read(4)).String()
	} else {
		address = string(read(read(1)[0]))
	}
	address = net.JoinHostPort(address, strconv.Itoa(int(binary.BigEndian.Uint16(read(2)))))
	return address, err
}

// join copies both ways until either ends.
func join(a, b io.ReadWriteCloser) {
	pump := func(to, from io.ReadWriteCloser) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go pump(a, b)
	pump(b, a)
}
