package services

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"strings"
)

// ExitStatus is an answer given by exit status alone.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

type systemctl struct {
	manager    *rpc.Client
	now, quiet bool
}

// Systemctl does what Slipway and kubeadm ask of systemctl, and refuses the rest.
func Systemctl(ctx context.Context, args []string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	command := systemctl{manager: rpc.NewClient(conn)}
	defer command.manager.Close()
	var words []string
	for _, arg := range args {
		switch {
		case arg == "--now":
			command.now = true
		case arg == "--quiet" || arg == "-q":
			command.quiet = true
		case strings.HasPrefix(arg, "-"):
			return fmt.Errorf("the stand-in for systemctl has no %s", arg)
		default:
			words = append(words, arg)
		}
	}
	if len(words) == 1 && words[0] == "daemon-reload" {
		return nil // Units are read when they start.
	}
	if len(words) < 2 {
		return fmt.Errorf("the stand-in for systemctl cannot do %q", args)
	}
	for _, name := range words[1:] {
		err = errors.Join(err, command.do(words[0], fullName(name)))
	}
	return err
}

func (s systemctl) do(verb, name string) error {
	file, link := filepath.Join(unitDir, name), filepath.Join(enabledDir, name)
	switch verb {
	case "start":
		return s.manager.Call("Manager.Start", name, nil)
	case "stop":
		return s.manager.Call("Manager.Stop", name, nil)
	case "restart":
		if err := s.do("stop", name); err != nil {
			return err
		}
		return s.do("start", name)
	case "enable", "disable":
		if _, err := os.Stat(file); err != nil {
			return fmt.Errorf("unit file %s does not exist", name)
		}
		if verb == "enable" {
			return s.enable(name)
		}
		return s.disable(name)
	case "is-enabled":
		if _, err := os.Stat(link); err != nil {
			return s.answer("disabled", ExitStatus(1))
		}
		return s.answer("enabled", nil)
	case "status":
		if _, err := os.Stat(file); err != nil {
			return s.answer("Unit "+name+" could not be found.", ExitStatus(4)) // kubeadm looks for these words.
		}
		return s.do("is-active", name)
	case "is-active":
		var state string
		if err := s.manager.Call("Manager.State", name, &state); err != nil {
			return err
		}
		if state != "active" {
			return s.answer(state, ExitStatus(3))
		}
		return s.answer(state, nil)
	}
	return fmt.Errorf("the stand-in for systemctl cannot %s", verb)
}

func (s systemctl) enable(name string) error {
	link := filepath.Join(enabledDir, name)
	if err := os.RemoveAll(link); err != nil {
		return err
	}
	if err := os.MkdirAll(enabledDir, 0o755); err != nil {
		return err
	}
	if err := os.Symlink(filepath.Join(unitDir, name), link); err != nil {
		return err
	}
	if !s.now {
		return nil
	}
	return s.do("start", name)
}

func (s systemctl) disable(name string) error {
	if err := os.RemoveAll(filepath.Join(enabledDir, name)); err != nil {
		return err
	}
	if !s.now {
		return nil
	}
	return s.do("stop", name)
}

func (s systemctl) answer(text string, status error) error {
	if !s.quiet {
		fmt.Println(text)
	}
	return status
}
