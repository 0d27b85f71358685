package hosts

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// upstream is a proxy to a real API server.
type upstream struct{ *httputil.ReverseProxy }

// ServeAddOnsFrom forwards the requests that use the stack's kubeconfig to a real API server. Add-ons need that,
// because the model serves only the requests that the nodes' resources make.
func (w *World) ServeAddOnsFrom(t testing.TB, kubeconfig string) {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	require.NoError(t, err)
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	w.do(func() { w.upstream = &upstream{proxy} })
}

func (h *Host) serveAPI(rw http.ResponseWriter, r *http.Request) {
	w := h.world
	addOns := locked(w, func() *upstream { return w.upstream })
	if addOns != nil && r.TLS.PeerCertificates[0].Subject.CommonName == "slipway-admin" {
		addOns.ServeHTTP(rw, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	w.mu.Lock()
	result, err := h.answer(r, body)
	data, _ := json.Marshal(result)
	w.mu.Unlock()
	rw.Header().Set("Content-Type", "application/json")
	if err != nil {
		status := err.Status()
		status.Kind = "Status"
		status.APIVersion = "v1"
		rw.WriteHeader(int(status.Code))
		data, _ = json.Marshal(status)
	}
	_, _ = rw.Write(data)
}

func (h *Host) answer(r *http.Request, body []byte) (any, *apierrors.StatusError) {
	if !h.serves() {
		return nil, apierrors.NewServiceUnavailable("etcd does not answer")
	}
	c := h.world.cluster
	result, handled := c.answerForNetwork(r, body)
	if handled {
		return result, nil
	}
	if r.Method == http.MethodGet {
		return c.read(r.URL)
	}
	fault := h.world.faultOf("api", r.Method)
	if fault != None && fault != CutAfter {
		return nil, apierrors.NewInternalError(errInjected)
	}
	result, err := c.write(r.Method, r.URL.Path, body)
	if fault == CutAfter {
		return nil, apierrors.NewInternalError(errInjected)
	}
	return result, err
}

func notFound(at string) *apierrors.StatusError {
	return apierrors.NewNotFound(schema.GroupResource{Resource: path.Base(path.Dir(at))}, path.Base(at))
}

func (c *cluster) read(at *url.URL) (any, *apierrors.StatusError) {
	p := at.Path
	switch {
	case p == "/readyz":
		return "ok", nil
	case p == "/api/v1/pods":
		list := corev1.PodList{}
		node, _, _ := strings.Cut(strings.TrimPrefix(at.Query().Get("fieldSelector"), "spec.nodeName="), ",")
		if !c.evicted[node] {
			list.Items = []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app-on-" + node}}}
		}
		return list, nil
	case p == "/api/v1/namespaces/kube-system/pods":
		return corev1.PodList{}, nil
	case strings.HasSuffix(p, "/poddisruptionbudgets"):
		return c.budgets(p), nil
	case p+"/" == nodesPath:
		selector, _ := labels.Parse(at.Query().Get("labelSelector"))
		unselected := func(n corev1.Node) bool { return !selector.Matches(labels.Set(n.Labels)) }
		return corev1.NodeList{Items: slices.DeleteFunc(c.nodes(), unselected)}, nil
	case p == "/api/v1/persistentvolumes":
		return corev1.PersistentVolumeList{Items: c.volumes}, nil
	case p == "/api/v1/services":
		return c.services(), nil
	case c.objects[p] == nil:
		return nil, notFound(p)
	case strings.HasPrefix(p, nodesPath):
		return c.node(path.Base(p)), nil
	default:
		return c.objects[p], nil
	}
}

func (c *cluster) write(method, at string, body []byte) (any, *apierrors.StatusError) {
	var sent, stored metav1.PartialObjectMetadata
	_ = json.Unmarshal(body, &sent)
	if node, evicts := strings.CutPrefix(sent.Name, "app-on-"); evicts {
		return c.evict(node)
	}
	if method == http.MethodPost {
		at += "/" + sent.Name
	}
	decodeErr := json.Unmarshal(c.objects[at], &stored)
	exists := decodeErr == nil
	switch {
	case method == http.MethodPost && exists:
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, sent.Name)
	case method != http.MethodPost && !exists:
		return nil, notFound(at)
	case method == http.MethodPut && sent.ResourceVersion != stored.ResourceVersion:
		return nil, apierrors.NewConflict(schema.GroupResource{}, sent.Name, fmt.Errorf("it was changed"))
	case method == http.MethodDelete:
		if strings.HasSuffix(at, "/slipway-cluster") {
			c.destroying = true
		}
		if strings.HasPrefix(at, nodesPath) {
			c.world.log = append(c.world.log, stored.Name+" delete-node")
			delete(c.evicted, stored.Name)
		}
		delete(c.objects, at)
		return metav1.Status{}, nil
	case method == http.MethodPatch: // The only patches are those that cordon or uncordon a node.
		node := c.node(stored.Name)
		_ = json.Unmarshal(body, node)
		c.put(at, node)
	default:
		c.put(at, json.RawMessage(body))
	}
	if strings.HasPrefix(at, nodesPath) {
		c.countCordoned()
	}
	return c.objects[at], nil
}

func (c *cluster) evict(node string) (any, *apierrors.StatusError) {
	if c.pinned[node] {
		refusal := apierrors.NewTooManyRequests("blocked", 0)
		refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{
			Type:    policyv1.DisruptionBudgetCause,
			Message: "The disruption budget app needs 1 healthy pods",
		}}
		return nil, refusal
	}
	c.evicted[node] = true
	c.world.log = append(c.world.log, node+" drain")
	return metav1.Status{}, nil
}

func (c *cluster) nodes() []corev1.Node {
	var nodes []corev1.Node
	for _, at := range slices.Sorted(maps.Keys(c.objects)) {
		if strings.HasPrefix(at, nodesPath) {
			nodes = append(nodes, *c.node(path.Base(at)))
		}
	}
	return nodes
}

// budgets lists the stored disruption budgets. They have no effect: only [World.Pin] blocks an eviction.
func (c *cluster) budgets(at string) policyv1.PodDisruptionBudgetList {
	list := policyv1.PodDisruptionBudgetList{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudgetList"},
	}
	for name, object := range c.objects {
		if path.Dir(name) != at {
			continue
		}
		var budget policyv1.PodDisruptionBudget
		if err := json.Unmarshal(object, &budget); err == nil {
			list.Items = append(list.Items, budget)
		}
	}
	return list
}

const servicesPath = "/api/v1/services/"

// AddLoadBalancer adds a Service of type LoadBalancer, as a user would.
func (w *World) AddLoadBalancer(namespace, name string) {
	w.do(func() {
		w.cluster.put(servicesPath+namespace+"/"+name, corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer},
		})
	})
}

func (c *cluster) services() corev1.ServiceList {
	var list corev1.ServiceList
	for name, object := range c.objects {
		if !strings.HasPrefix(name, servicesPath) {
			continue
		}
		var service corev1.Service
		if err := json.Unmarshal(object, &service); err == nil {
			list.Items = append(list.Items, service)
		}
	}
	return list
}
