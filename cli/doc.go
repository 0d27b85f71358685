// Package cli turns a Pulumi program into the slipway command. One call does it:
//
//	func main() { cli.Main(program) }
//
// The binary is still an ordinary Pulumi program, which `pulumi up` can run. Started with arguments, it offers
// validate, plan, preview, up, status, output, destroy and the other commands, and they all work on that same program.
// They need no installed Pulumi, and they serve Slipway's resource plugin themselves.
//
// # Any program will do
//
// The program may load a stack file with [github.com/slipway-platform/slipway/config.Load], read config of its own,
// or have its settings in Go. It may use any of Slipway's components, and any other Pulumi SDK. The commands learn
// what a stack is from the resources that the program registers and from the state. A command that cannot apply, such
// as backup on a stack without servers, says why. If a stack file has slipway: keys, the commands check them before
// they run the program.
//
// # Runs without the engine
//
// The commands validate and plan run the program under Pulumi's mocks, and so do preview and up before they start the
// engine. The program must therefore be safe to run more than once in one process, and should change nothing except
// by registering resources.
//
// Under mocks, no secret is decrypted. In place of each secret in its config the program gets a text for which
// [github.com/slipway-platform/slipway/config.Secret.Sealed] is true, and Slipway's components accept that text. If
// the program fails on it, or on the made-up answer to a lookup, validate and plan say so. Preview and up warn, and
// go on with the real values.
//
// # The cluster of a stack
//
// The commands status and kubeconfig work on the stack's Cluster component. In a program without one, they work on
// its Kubernetes provider, if exactly one was given a kubeconfig.
package cli
