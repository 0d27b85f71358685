package dnshosts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEntriesLeaveTheRestAlone(t *testing.T) {
	for _, corefile := range []string{
		".:53 {\n    errors\n    health {\n       lameduck 5s\n    }\n    forward . /etc/resolv.conf\n}\n",
		"corp.example:53 {\n\thosts /etc/corp\n}\n" +
			". { # all else\r\n\t# hosts are elsewhere\r\n\tcache\r\n}\r\nother:53 {\n hosts\n}",
	} {
		first, err := withHosts(corefile, map[string]string{"b.io": "192.0.2.2", "a.io": "192.0.2.1"})
		require.NoError(t, err)
		assert.Contains(t, first, "hosts {\n        192.0.2.1 a.io\n        192.0.2.2 b.io\n        fallthrough\n")
		second, err := withHosts(first, map[string]string{"c.io": "192.0.2.3"})
		require.NoError(t, err)
		assert.NotContains(t, second, "a.io")
		assert.Equal(t, 1, strings.Count(second, begin))
		restored, err := withHosts(second, nil)
		require.NoError(t, err)
		assert.Equal(t, corefile, restored)
	}
}

func TestCorefilesThatCannotTakeEntries(t *testing.T) {
	for corefile, message := range map[string]string{
		".:53 {\n    hosts /etc/coredns/NodeHosts {\n fallthrough\n }\n}\n": "already uses the hosts plugin",
		"corp.example {\n}\n": "no server block for the root zone",
	} {
		_, err := withHosts(corefile, map[string]string{"a.io": "192.0.2.1"})
		assert.ErrorContains(t, err, message)
	}
}
