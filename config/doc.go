// Package config holds Slipway's settings: one Go type for each section of a stack file, with its defaults and its
// checks. The comments on the fields are also the config reference that stack files are written from.
//
// # From a stack file
//
// [Load] reads the running stack's configuration into a [Stack]. [ReadStackFile] reads a file without Pulumi's engine
// or a passphrase. Nothing else in Slipway reads Pulumi config, so its components work in any program.
//
// # From Go
//
// Fill in a section, such as [Ingress], and pass it to its component. A zero value means that a key is not set, so
// a switch that may be on by default is a *bool. The component resolves the section: it applies the defaults, puts
// each value in its usual spelling, and checks the result. [Resolve] does that for one section alone, and [Related]
// adds the rules between sections. Methods that speak of resolved settings expect that result.
//
// Either way, a mistake is a [Problem] with the setting's path and the fix, and all mistakes are reported at once.
//
// # How a setting is declared
//
// A setting is a struct field. Its comment and its tags drive decoding, defaults, checks, the JSON Schema and the
// config reference:
//
//	json      the key
//	default   the value when the key is not set
//	enum      the allowed values, matched in any letter case
//	format    the name of a check in formats.go
//	keys      the same, for the keys of a map
//	mayHold   the kind of secret with which a plain setting still works, so that it gets only a warning
//	min, max  the range of a number
//	required  the key must be set; the tag says what to set it to
//	order     "any" sorts a list, so that reordering it changes no resource
//
// A struct's defaults and check methods add what tags cannot say. The rules between sections are in
// related_servers.go, related_ingress.go and related_addons.go. There, a default runs before its section is resolved
// and a check after it, whether [Stack] or a method of [Related] calls them.
//
// These checks refuse only what cannot work. The components warn of what opens the cluster or probably cannot work.
package config

//go:generate go run -trimpath ../internal/cmd/configdoc/generate ..
