package io.hollowmark.client;

import com.google.common.collect.Iterables;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import java.util.ArrayList;
import java.util.List;

/** A server that keeps each request until the test answers it. */
final class HeldRequests implements RequestHandler {
  final List<Request> requests = new ArrayList<>();
  final List<ResponseWriter> responses = new ArrayList<>();
  int cancelled;

  @Override
  public Exchange handle(Request request, ResponseWriter response) {
    requests.add(request);
    responses.add(response);
    return () -> cancelled++;
  }

  Request last() {
    return Iterables.getLast(requests);
  }

  ResponseWriter response() {
    return Iterables.getLast(responses);
  }
}
