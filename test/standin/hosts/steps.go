package hosts

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const (
	kubeadmFile = "/etc/slipway/kubeadm.yaml"
	backupFile  = "/etc/slipway/backup.env"
	// LastBackupMark is the key in [World.Files] that holds the mark of the last backup that a host took.
	LastBackupMark = "mark of the last backup"
	// Downtime is how long a restart takes: enough for two to overlap if nothing keeps them apart.
	Downtime = 30 * time.Millisecond
)

// document is what the model reads of kubeadm's files.
type document struct {
	KubernetesVersion, ControlPlaneEndpoint string
	APIServer                               struct {
		CertSANs  []string
		ExtraEnvs []struct{ Value string }
	}
	NodeRegistration struct{ Name string }
	Discovery        struct{ BootstrapToken struct{ Token string } }
	ControlPlane     *struct{}
}

// settingsIn merges the YAML documents of one of kubeadm's files.
func settingsIn(text string) document {
	var all document
	for part := range strings.SplitSeq(text, "\n---\n") {
		_ = yaml.Unmarshal([]byte(part), &all)
	}
	return all
}

var errInjected = errors.New("injected failure")

// perform changes the model as the step would change a host.
func (h *Host) perform(step string, given map[string][]string, fault Fault) (string, error) {
	w := h.world
	w.mu.Lock()
	defer w.mu.Unlock()
	canFailHalfway := slices.Contains([]string{"init", "join", "upgrade"}, step)
	switch {
	case h.dead:
		return "", errors.New("the host is down")
	case fault == Fail, fault == Half && !canFailHalfway:
		return "", errInjected
	case step == "observe":
		return h.facts(), nil
	case step == "logs":
		return "--- kubelet\nsimulated", nil
	}
	w.log = append(w.log, h.name+" "+step)
	for file := range slices.Chunk(given["files"], 3) {
		path, content := file[0], file[2]
		h.files[path] = content
	}
	switch step {
	case "prepare", "upkeep", "receive", "pull":
	case "schedule":
		if len(given["files"]) == 0 {
			delete(h.files, backupFile)
		}
	case "backup":
		if h.files[backupFile] != "" {
			h.files[LastBackupMark] = given["mark"][0]
			return "taken " + h.name + "\n", nil
		}
	case "keys":
		if given["owned"][0] == "" {
			given["keys"] = append(given["keys"], w.publicKey)
		}
		h.keys = given["keys"]
	case "download":
		for i, sum := range given["sums"] {
			h.downloads[sum] = given["urls"][i]
		}
	case "install":
		return "", h.install(given)
	case "init":
		return "", h.initialise(fault == Half)
	case "join":
		return "", h.join(fault)
	case "configure":
		h.restart(step)
		h.settings = given["fingerprint"][0]
		h.apiStopped = false
	case "upgrade":
		return "", h.upgrade(given["version"][0], given["first"][0] != "", fault == Half)
	case "update-os":
		h.files["/etc/slipway/os-updates"] = fmt.Sprint(given["updates"][0], " ", h.boot)
	case "reboot":
		h.checkDrained("rebooted")
		h.restart(step)
		h.boot++
		h.register()
		h.hangUp()
	case "stop-api":
		h.apiStopped = true
	case "start-api":
		h.apiStopped = false
	case "reset":
		h.reset()
	default:
		return "", fmt.Errorf("no such step: %s", step)
	}
	return "", nil
}

// facts returns what the step "observe" prints on a real host.
func (h *Host) facts() string {
	ca, node, _ := strings.Cut(strings.TrimSpace(h.files["/etc/slipway/claim"]), " ")
	if pem := h.files["/etc/kubernetes/pki/ca.crt"]; pem != "" {
		ca = fmt.Sprintf("%x", sha256.Sum256([]byte(pem)))
	}
	facts := []string{
		"arch=x86_64",
		fmt.Sprintf("time=%d", time.Now().Unix()),
		"addresses=" + h.address,
		"machineID=" + h.machineID,
		fmt.Sprintf("bootID=%d", h.boot),
		"ca=" + ca,
		"node=" + node,
		"kubeletVersion=" + h.kubelet,
		"version=" + h.version,
	}
	if h.joined {
		facts = append(facts, "joined=yes", "software="+h.software)
	}
	if h.etcdData {
		facts = append(facts, "etcdData=yes")
	}
	if h.version != "" {
		facts = append(facts, "begun=yes")
	}
	if h.files[backupFile] != "" {
		facts = append(facts, "backups=yes")
	}
	if !h.apiStopped {
		facts = append(facts, "apiVersion="+h.version, "settings="+h.settings)
	}
	// Updates count only once the host has rebooted after installing them.
	updates, installedInBoot, _ := strings.Cut(h.files["/etc/slipway/os-updates"], " ")
	if installedInBoot != fmt.Sprint(h.boot) {
		facts = append(facts, "osUpdates="+updates)
	}
	return strings.Join(facts, "\n") + "\n"
}

var versionInURL = regexp.MustCompile(`/v(1\.\d+\.\d+)/bin/`)

func (h *Host) install(given map[string][]string) error {
	version := versionInURL.FindStringSubmatch(h.downloads[given["kubelet"][0]])
	if version == nil {
		return errors.New("the kubelet was not downloaded")
	}
	if h.joined && h.software != given["fingerprint"][0] {
		h.checkDrained("given another kubelet")
	}
	h.kubelet = version[1]
	h.software = given["fingerprint"][0]
	h.register()
	return nil
}

func (h *Host) initialise(half bool) error {
	w := h.world
	if h.kubelet == "" {
		return errors.New("kubeadm: not found")
	}
	if !h.etcdData {
		if w.cluster != nil && slices.ContainsFunc(w.cluster.members, func(m *member) bool { return m.host.etcdData }) {
			w.harm("%s started a second cluster", h.name)
		}
		w.cluster = newCluster(w)
		w.cluster.add(h, false)
	}
	text := h.files[kubeadmFile]
	h.becomeControlPlane(text)
	if half {
		return errInjected
	}
	w.cluster.putConfigMap("kube-system", "kubeadm-config", "ClusterConfiguration", strings.Split(text, "---\n")[1])
	clusterInfo := `{"clusters": [{"name": "", "cluster": {"server": "https://` + h.address + `:6443"}}]}`
	w.cluster.putConfigMap("kube-public", "cluster-info", "kubeconfig", clusterInfo)
	h.register()
	return nil
}

func (h *Host) becomeControlPlane(kubeadmSettings string) {
	settings := settingsIn(kubeadmSettings)
	h.etcdData = true
	h.joined = true
	h.version = strings.TrimPrefix(settings.KubernetesVersion, "v")
	h.settings = settings.APIServer.ExtraEnvs[0].Value
}

func (h *Host) join(fault Fault) error {
	c := h.world.cluster
	settings := settingsIn(h.files["/etc/slipway/join.yaml"])
	delete(h.files, "/etc/slipway/join.yaml")
	token := settings.Discovery.BootstrapToken.Token
	id, _, _ := strings.Cut(token, ".")
	if c == nil || !c.hasQuorum() || c.objects["/api/v1/namespaces/kube-system/secrets/bootstrap-token-"+id] == nil {
		return fmt.Errorf("the token %s was refused", token)
	}
	endpoint := settingsIn(c.settings()).ControlPlaneEndpoint
	if !strings.Contains(c.configMap("kube-public", "cluster-info", "kubeconfig"), endpoint) {
		return errors.New("cluster-info leads to one control plane alone")
	}
	if h.joined || h.etcdData || h.kubelet == "" || c.objects[nodesPath+settings.NodeRegistration.Name] != nil {
		return errors.New("preflight: the host or its name is in use, or has no kubelet")
	}
	if settings.ControlPlane != nil {
		own := c.memberOf(h)
		if own == nil || slices.ContainsFunc(c.voters(), func(m *member) bool { return !m.up() }) {
			return errors.New("etcdserver: unhealthy cluster")
		}
		h.becomeControlPlane(c.settings())
		own.learner = fault == Half // A join that fails halfway never promotes its member.
		if fault == Late {
			h.joined = false
			return errInjected
		}
	} else if h.files["/etc/kubernetes/pki/ca.key"] != "" {
		h.world.harm("worker %s was given the CA's key", h.name)
	}
	h.joined = true
	if fault == Half {
		return fmt.Errorf("joining with %s: %w", token, errInjected)
	}
	h.register()
	return nil
}

func (h *Host) upgrade(version string, first, half bool) error {
	c := h.world.cluster
	running := settingsIn(c.settings()).KubernetesVersion
	if !first && running != "v"+version {
		h.world.harm("%s was upgraded before the cluster", h.name)
	}
	h.checkDrained("upgraded")
	if h.version != "" {
		h.restart("upgrade")
		h.version = version
	}
	if half {
		return errInjected
	}
	upgraded := strings.Replace(c.settings(), running, "v"+version, 1)
	c.putConfigMap("kube-system", "kubeadm-config", "ClusterConfiguration", upgraded)
	return nil
}

// restart takes the host down for [Downtime]. It releases the world's lock meanwhile, so that other steps can run.
func (h *Host) restart(step string) {
	h.disrupt(step, true, func() { h.restarting = true })
	h.world.mu.Unlock()
	time.Sleep(Downtime)
	h.world.mu.Lock()
	h.restarting = false
}

// inService reports whether Slipway has finished creating the cluster, it works, and it is not being destroyed.
func (c *cluster) inService() bool {
	hasMemberList := c.configMap("kube-system", "slipway-cluster", "roster") != ""
	return !c.destroying && hasMemberList && c.hasQuorum() && !c.unused()
}

func (h *Host) reset() {
	if c := h.world.cluster; c != nil && c.inService() {
		if m := c.memberOf(h); m != nil && !m.learner {
			h.world.harm("%s was reset while it was a voter", h.name)
		}
	}
	h.files = map[string]string{}
	h.joined = false
	h.etcdData = false
	h.version = ""
	h.settings = ""
	h.apiStopped = false
	delete(h.services, "2379")
	delete(h.services, "6443")
}

// register creates or updates the host's Node, as its kubelet does when it starts.
func (h *Host) register() {
	if !h.joined {
		return
	}
	c := h.world.cluster
	node := c.node(h.name)
	node = cmp.Or(node, &corev1.Node{})
	node.Name = h.name
	node.Status.NodeInfo = corev1.NodeSystemInfo{
		KubeletVersion: "v" + h.kubelet,
		BootID:         fmt.Sprint(h.boot),
		MachineID:      h.machineID,
	}
	c.put(nodesPath+h.name, node)
}

// PutFile puts a file on a host, as an operator or an earlier release would.
func (w *World) PutFile(name, path, text string) { w.do(func() { w.named(name).files[path] = text }) }

// DeleteNode deletes a Node and leaves its host as it is, as `kubectl delete node` would.
func (w *World) DeleteNode(name string) { w.do(func() { delete(w.cluster.objects, nodesPath+name) }) }
