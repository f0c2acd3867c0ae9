#include "frameworks/torch/operators/schemas.h"

#include <string_view>

#include "frameworks/python/foreign.h"
#include "frameworks/torch/abi.h"

namespace memlane::torch {
namespace {

constexpr std::string_view kBuiltInPrefix = "aten::";

// Elementwise operators are not listed: their launches show how much they access.
constexpr std::string_view kCoverArguments =
    " mm bmm addmm addmm_ baddbmm baddbmm_ _addmm_activation mv addmv dot sum nansum mean prod amax amin aminmax max "
    "min"
    " all any argmax argmin norm linalg_vector_norm var std var_mean std_mean cumsum cumprod _softmax _log_softmax"
    " _softmax_backward_data _log_softmax_backward_data native_layer_norm native_dropout cat flip roll"
    " normal_ uniform_ bernoulli_ random_ exponential_ arange linspace ";
constexpr std::string_view kCoverResultsOnly =
    " cudnn_convolution cudnn_convolution_transpose cudnn_batch_norm native_batch_norm native_group_norm"
    " max_pool2d_with_indices avg_pool2d _adaptive_avg_pool2d upsample_nearest2d upsample_bilinear2d ";
constexpr std::string_view kOverwrite =
    " fill_ zero_ copy_ normal_ uniform_ bernoulli_ random_ exponential_"
    " _foreach_zero_ _foreach_copy_ ";
// Each stands for its in-place form too. An operator that only calls others need not be listed.
constexpr std::string_view kWholeOnHost =
    " copy fill zero _local_scalar_dense add sub mul div neg abs sqrt rsqrt exp log pow reciprocal remainder "
    "floor_divide"
    " floor ceil round clamp clamp_min clamp_max maximum minimum lerp addcmul addcdiv relu sigmoid tanh eq ne lt le gt "
    "ge"
    " isnan logical_not logical_and logical_or bitwise_not bitwise_and bitwise_or bitwise_xor nonzero count_nonzero "
    "sort"
    " topk median bincount _unique2 randperm ";
constexpr std::string_view kPartOnHost =
    " index index_select gather _index_put_impl index_copy index_fill index_add scatter scatter_add masked_fill"
    " masked_select where equal any all _fused_adam _fused_adamw _fused_sgd ";
constexpr std::string_view kMask = " masked_fill_ masked_scatter_ masked_select where ";
constexpr std::string_view kReshape = " resize_ resize_as_ _resize_output_ set_ as_strided_ ";
// These change arguments that their schemas do not mark, such as running statistics.
constexpr std::string_view kUnmarkedWrites =
    " native_batch_norm cudnn_batch_norm batch_norm_update_stats batch_norm_gather_stats"
    " batch_norm_gather_stats_with_counts _cudnn_rnn _cudnn_rnn_backward rrelu_with_noise ";

Mode modeOf(const char* argument, Mode whenMutated, Mode otherwise) {
  const char* alias = fieldAt(argument, abi::kArgumentAlias);
  if (!alias || !fieldAt<bool>(alias, abi::kAliasIsWrite)) return otherwise;
  return fieldAt<bool>(argument, abi::kArgumentIsOut) ? Mode::Write : whenMutated;
}

}  // namespace

Operator describeOperator(const char* name, const char* schema, size_t arguments) {
  Operator described{};
  described.name = name;
  described.nameId = internString(name);
  described.builtIn = described.name.compare(0, kBuiltInPrefix.size(), kBuiltInPrefix) == 0;
  const auto isIn = [&](std::string_view list) {
    return described.builtIn && list.find(' ' + described.name.substr(kBuiltInPrefix.size()) + ' ') != list.npos;
  };
  described.reshapes = isIn(kReshape);
  described.masks = isIn(kMask);
  described.coversArguments = isIn(kCoverArguments) || described.name.rfind("aten::_foreach_", 0) == 0;
  described.coversResults = described.coversArguments || isIn(kCoverResultsOnly);
  const auto isFormIn = [&](std::string_view list) {
    if (!described.builtIn) return false;
    const size_t end = described.name.find_last_not_of('_') + 1;
    return list.find(' ' + described.name.substr(0, end).substr(kBuiltInPrefix.size()) + ' ') != list.npos;
  };
  if (described.coversArguments || isFormIn(kWholeOnHost)) described.onHost = Operator::OnHost::Whole;
  if (isFormIn(kPartOnHost)) described.onHost = Operator::OnHost::Part;

  const char* begin = fieldAt(schema, abi::kSchemaArguments);
  const char* end = fieldAt(schema, abi::kSchemaArguments + sizeof begin);
  if (static_cast<size_t>(end - begin) != arguments * abi::kArgumentSize) return described;
  const Mode whenMutated = isIn(kOverwrite) ? Mode::Write : Mode::ReadWrite;
  const Mode otherwise = described.builtIn && !isIn(kUnmarkedWrites) ? Mode::Read : Mode::Unknown;
  for (const char* argument = begin; argument != end; argument += abi::kArgumentSize) {
    described.modes.push_back(modeOf(argument, whenMutated, otherwise));
  }
  return described;
}

}  // namespace memlane::torch
