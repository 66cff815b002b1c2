package io.hollowmark.apiserver.request;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.hollowmark.runtime.http.Body;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Request;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestInfoTest {
  @ParameterizedTest
  @CsvSource({
    "GET, /api/v1/namespaces/a/pods/p/status, get a pods p status",
    "PUT, /api/v1/namespaces/a/finalize, update  namespaces a finalize",
    "GET, /apis/apps/v1/deployments?watch=true, 'watch  deployments  '",
    "GET, /apis/apps/v1/deployments?Watch=true, 'list  deployments  '",
    "DELETE, /api/v1/namespaces/a/pods, 'deletecollection a pods  '"
  })
  void readsTheUrlAsUpstreamDoes(String method, String uri, String parts) {
    RequestInfo info =
        RequestInfo.of(new Request(method, uri, Headers.NONE, Body.of(ByteString.EMPTY), null));
    assertThat(
            String.join(
                " ",
                info.rbacVerb(),
                info.namespace(),
                info.resource(),
                info.name(),
                info.subresource()))
        .isEqualTo(parts);
  }
}
