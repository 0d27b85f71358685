package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
	"github.com/slipway-platform/slipway/internal/run/deploy"
)

func (a *app) firewallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "firewall", Short: "Check or apply the firewall at UpCloud"}
	cmd.AddCommand(a.firewallCheckCommand(), a.firewallApplyCommand())
	return cmd
}

// packetFlags describe a connection from outside.
type packetFlags struct {
	from, protocol   string
	port, sourcePort int
}

func (f packetFlags) packet() (rules.Packet, error) {
	client, err := netip.ParseAddr(f.from)
	if err != nil {
		return rules.Packet{}, fmt.Errorf("--from: %q is not an IP address; write one such as 203.0.113.7", f.from)
	}
	protocol := strings.ToLower(f.protocol)
	isKnownProtocol := protocol == "tcp" || protocol == "udp"
	if !isPort(f.port) || !isPort(f.sourcePort) || !isKnownProtocol {
		return rules.Packet{}, errors.New("--port and --source-port take 1 to 65535, and --protocol takes tcp or udp")
	}
	return rules.Packet{
		Inbound:    true,
		Protocol:   protocol,
		Remote:     client.Unmap(),
		RemotePort: f.sourcePort,
		LocalPort:  f.port,
	}, nil
}

func isPort(number int) bool { return number >= 1 && number <= 65535 }

func (a *app) firewallCheckCommand() *cobra.Command {
	var flags stackFlags
	var connection packetFlags
	cmd := &cobra.Command{
		Use:   "check --from IP --port N",
		Short: "Say whether the stack file's rules accept a connection, and by which rule",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.checkFirewall(&flags, connection) },
	}
	flags.addStackOrFile(cmd)
	cmd.Flags().StringVar(&connection.from, "from", "", "the client's address")
	cmd.Flags().IntVar(&connection.port, "port", 0, "the port that it connects to")
	cmd.Flags().IntVar(&connection.sourcePort, "source-port", 50000, "the port that it sends from")
	cmd.Flags().StringVar(&connection.protocol, "protocol", "tcp", "tcp or udp")
	return cmd
}

func (a *app) checkFirewall(flags *stackFlags, connection packetFlags) error {
	packet, err := connection.packet()
	if err != nil {
		return err
	}
	_, checked, err := a.readStack(flags)
	if err != nil {
		return err
	}
	if checked.Settings == nil {
		return errors.New("this command checks the rules under slipway:firewall, and the stack file has no slipway: keys")
	}
	verdicts, err := rules.Check(checked.Settings, packet)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(a.out, verdicts)
	return err
}

func (a *app) firewallApplyCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Apply the firewall and nothing else; needs neither the API nor SSH",
		Args:  cobra.NoArgs,
		RunE: a.withRunner(&flags, func(ctx context.Context, runner *deploy.Runner) error {
			return runner.ApplyFirewall(ctx)
		}),
	}
	flags.addStack(cmd)
	flags.addYes(cmd)
	return cmd
}
