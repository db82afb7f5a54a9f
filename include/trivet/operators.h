// Every core operator.
#pragma once

#include "trivet/operators/control.h"
#include "trivet/operators/custom.h"
#include "trivet/operators/detection.h"
#include "trivet/operators/elementwise.h"
#include "trivet/operators/indexing.h"
#include "trivet/operators/integer.h"
#include "trivet/operators/integer_lstm.h"
#include "trivet/operators/linear.h"
#include "trivet/operators/movement.h"
#include "trivet/operators/random.h"
#include "trivet/operators/reduction.h"
#include "trivet/operators/sampling.h"
#include "trivet/operators/selection.h"
#include "trivet/operators/sequence.h"
#include "trivet/operators/shape.h"
#include "trivet/operators/spatial.h"
