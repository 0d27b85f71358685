package hosts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

func (h *Host) checkKey(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
	lines := locked(h.world, func() []string { return h.keys })
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, authorized(key)) }) {
		return nil, errors.New("unknown key")
	}
	return nil, nil
}

func (h *Host) serveSSH(socket net.Conn) {
	defer socket.Close()
	config := &ssh.ServerConfig{PublicKeyCallback: h.checkKey}
	config.KeyExchanges = []string{ssh.KeyExchangeCurve25519}
	config.AddHostKey(locked(h.world, func() ssh.Signer { return h.signer }))
	_, channels, requests, err := ssh.NewServerConn(socket, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for request := range channels {
		if request.ChannelType() == "session" {
			go h.session(socket, request)
		} else {
			go h.forward(request)
		}
	}
}

func (h *Host) forward(request ssh.NewChannel) {
	var target struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}
	_ = ssh.Unmarshal(request.ExtraData(), &target)
	conn, err := h.world.Dial(context.Background(), "tcp", net.JoinHostPort(target.Host, fmt.Sprint(target.Port)))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	join(channel, conn)
}

func (h *Host) session(socket net.Conn, request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	exec, ok := <-requests
	if !ok {
		return
	}
	var command struct{ Line string }
	_ = ssh.Unmarshal(exec.Payload, &command)
	_ = exec.Reply(true, nil)
	script, err := io.ReadAll(channel)
	if err != nil || !strings.HasSuffix(string(script), "; }\n") {
		return
	}
	step := command.Line[strings.LastIndex(command.Line, " ")+1:]
	fault := locked(h.world, func() Fault {
		h.world.commands = append(h.world.commands, h.name+" "+command.Line)
		return h.world.faultOf(h.name, step)
	})
	h.busy.Lock()
	defer h.busy.Unlock()
	if fault == CutBefore || fault == CutAfter {
		_ = socket.Close()
	}
	if fault == CutBefore {
		return
	}
	if step != "observe" {
		time.Sleep(h.world.StepTime)
	}
	out, err := h.perform(step, variables(string(script)), fault)
	status := struct{ Code uint32 }{}
	_, _ = io.WriteString(channel, out)
	if err != nil {
		status.Code = 1
		_, _ = fmt.Fprintf(channel.Stderr(), "--- /var/log/slipway/%s.log\n%v\n", step, err)
	}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
}

var (
	assignment = regexp.MustCompile(`^(\w+)=\(`)
	quoted     = regexp.MustCompile(`^ ((?:'[^']*'|"'"|[^\s')"]+)+)`)
	quotes     = regexp.MustCompile(`'([^']*)'|"(')"`)
)

// variables reads the arrays that a script starts with.
func variables(script string) map[string][]string {
	all := map[string][]string{}
	for {
		start := assignment.FindStringSubmatch(script)
		if start == nil {
			return all
		}
		name := start[1]
		script = script[len(start[0]):]
		for {
			word := quoted.FindStringSubmatch(script)
			if word == nil {
				break
			}
			all[name] = append(all[name], quotes.ReplaceAllString(word[1], "$1$2"))
			script = script[len(word[0]):]
		}
		script = strings.TrimPrefix(script, " )\n")
	}
}
